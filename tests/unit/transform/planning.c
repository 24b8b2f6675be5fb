#include <criterion/criterion.h>

#include "fixture.h"

static void expect_refusal(PlanRequest request, const char *message) {
    Error error;
    cr_assert_null(try_plan(&request, &error), "%s was planned", request.transform);
    cr_expect_eq(error.kind, ERROR_USAGE);
    cr_expect_not_null(strstr(error.message, message), "%s: %s", request.transform, error.message);
}

Test(planning, mistakes_get_a_place_a_cause_and_a_way_out) {
    static const char *const CASES[][2] = {
        {"ToTensor(), RandomResizedCorp(224)",
         "--transform, column 13: there is no operator RandomResizedCorp; did you mean "
         "RandomResizedCrop?"},
        {"Zzz()", "`stoker env --operators` lists them"},
        {"RandomFlipLeftRight()", "use RandomHorizontalFlip()"},
        {"ToTensor", "ToTensor needs its brackets"},
        {"224", "expected an operator"},
        {"Resize()", "Resize needs the argument size"},
        {"Resize(0)", "column 8: Resize: size must be a whole number or a pair of them, from 1 to"},
        {"Resize(2.5)", "not 2.5"},
        {"Resize(args.size)", "the variable args.size is unknown"},
        {"Resize((side, 9))", "column 9: the variable side is unknown"},
        {"Resize(len(x))", "len(...) can't be worked out here"},
        {"ToTensor(), normalize", "the variable normalize is unknown"},
        {"RandomApply(ColorJitter())", "transforms must be a list"},
        {"{'train': Identity()}", "give one of the transforms in it"},
        {"A.RandomCrop(32, 32)", "A.RandomCrop is Albumentations', whose arguments differ"},
        {"utils.GaussianBlur(1.0)", "the script's own class"},
        {"TwoCropsTransform(Identity())", "use Views([transform] * 2)"},
        {"Resize(9), _convert_image_to_rgb", "images are RGB already"},
        {"Resize(None)", "needs a size or a max_size"},
        {"Resize((2, 2), max_size=9)", "max_size goes with one size"},
        {"Resize(9, max_size=9)", "greater than size"},
        {"Resize(9, 'cubic')", "torch_bicubic, torch_lanczos, not 'cubic'"},
        {"Resize(9, size=9)", "size is given twice"},
        {"Resize((60000, 60000))", "too many"},
        {"ToImage(), Resize(9, antialias=False)", "pass antialias=True"},
        {"RandomResizedCrop(9, sacle=(0.1, 1))", "did you mean scale?"},
        {"RandomResizedCrop(9, (1, 0.1))", "scale must be a pair (low, high)"},
        {"Resize(9, keep_ratio=True)", "no argument keep_ratio; leave it out"},
        {"RandomCrop(9, pad=4)", "write padding"},
        {"CenterCrop(9, q=1)", "it takes size"},
        {"CenterCrop(1, 2)", "takes at most 1 argument"},
        {"RandomHorizontalFlip(1.5)", "p must be a number, from 0 to 1, not 1.5"},
        {"CenterCrop(8), RandomCrop(9)", "pass pad_if_needed=True"},
        {"CenterCrop(8), Pad(-4)", "leaves nothing"},
        {"Pad(1, fill=300)", "fill 300 is outside the image's values, 0 to 255"},
        {"ToTensor(), Pad(1, fill=128)", "0 to 1; give one of those"},
        {"Normalize(0.5, 0.5)", "put ToTensor()"},
        {"ToTensor(), Normalize(0.5, 0)", "divide by zero"},
        {"Grayscale(), ToTensor(), Normalize((0, 0, 0), 1)", "the image is gray"},
        {"ToTensor(), Normalize(0.5, 0.5), ColorJitter(0.1)", "put it before Normalize"},
        {"ToTensor(), Normalize(0.5, 0.5), ToPILImage()", "no longer fit in bytes"},
        {"ToDtype(torch.float64)", "not 'float64'"},
        {"ToTensor(), RandomSolarize(128)", "threshold must be too"},
        {"ColorJitter(hue=-0.1)", "hue must be a number from 0 up"},
        {"GaussianBlur(4)", "must be odd"},
        {"ToTensor(), GaussianNoise(clip=False)", "pass clip=True"},
        {"JPEG((50, 5))", "quality must be a whole number or a pair (low, high), from 1 to 100"},
        {"ElasticTransform()", "apply it to the batch in the trainer"},
        {"FiveCrop(8), TenCrop(4)", "views can be made only once"},
        {"RandomErasing(), FiveCrop(8)", "FiveCrop: must come before RandomErasing"},
        {"RandomRotation(-5)", "must not be negative"},
        {"RandAugment(2, 31)", "under num_magnitude_bins"},
        {"rand_augment_transform('rand-m9-x1')", "can't read 'rand-m9-x1'"},
        {"rand_augment_transform('rand', {'img_men': 0})", "did you mean img_mean?"},
        {"RandomApply([ToTensor()])", "only some images"},
        {"RandomApply([Grayscale()])", "num_output_channels=3"},
        {"RandomApply([RandomErasing()])", "with its own p"},
        {"RandomApply([Views([Identity()])])", "not inside a random operator"},
        {"RandomChoice([Identity()], [1, 2])", "a weight for each"},
        {"RandomChoice([MixUp(), RandomInvert()])", "can't choose between"},
        {"RandomChoice([MixUp(num_classes=2), CutMix(num_classes=3)])", "num_classes differ"},
        {"RandomErasing(), CenterCrop(9)", "must come before RandomErasing"},
        {"RandomErasing(value='random')", "needs floats"},
        {"RandomErasing(scale=(0, 1), mode='pixel')", "mode is timm's"},
        {"ToTensor(), MixUp(), CenterCrop(9)", "must come before MixUp"},
        {"ToTensor(), MixUp(), CutMix()", "put both in a RandomChoice"},
        {"MixUp()", "MixUp needs floats"},
        {"Views([Identity()] * 2), CutMix()", "need one view"},
        {"Views([Identity()] * 33)", "at most 32 views"},
        {"[[[Identity()] * 100] * 100] * 100", "more than 10000 operators"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        expect_refusal(request_for(CASES[i][0]), CASES[i][1]);
}

Test(planning, variables_do_not_lift_the_limit_on_nesting) {
    Buffer text = {0};
    buffer_format(&text, "t = Identity()");
    for (int i = 0; i < 5000; i++)
        buffer_format(&text, "; t = RandomApply([t])");
    expect_refusal(request_for((const char *)text.data), "nested more than 64 deep");
    buffer_free(&text);
}

Test(planning, what_cannot_move_boxes_or_masks_is_refused) {
    static const char *const TRANSFORMS[] = {"RandAugment()", "AutoAugment()",
                                             "TrivialAugmentWide()", "CutMix()",
                                             "RandomApply([rand_augment_transform('rand')])"};
    const SampleSpec with_mask = test_spec(3, true, false), with_boxes = test_spec(3, false, true);
    for (size_t i = 0; i < 2 * COUNT_OF(TRANSFORMS); i++) {
        PlanRequest request = request_for(TRANSFORMS[i / 2]);
        request.sample = i % 2 ? &with_mask : &with_boxes;
        expect_refusal(request, i % 2 ? "'mask'" : "'boxes'");
    }
    PlanRequest mirrored = request_for("Pad(2, padding_mode='reflect')");
    mirrored.sample = &with_boxes;
    expect_refusal(mirrored, "can't repeat boxes");
    PlanRequest request = request_for("Pad(2, fill=(1, 2, 3))");
    request.sample = &with_mask;
    expect_refusal(request, "a mask takes one fill");
}

Test(planning, sizes_are_known_where_no_sample_can_change_them) {
    static const struct {
        const char *transform;
        int width, height;
    } CASES[] = {
        {"", 0, 0},
        {"Resize(256)", 0, 0},
        {"Resize((10, 20)), RandomHorizontalFlip(), RandomRotation(5)", 20, 10},
        {"Resize((10, 20)), Resize(5), Pad((1, 2))", 12, 9},
        {"Resize(256), CenterCrop(224)", 224, 224},
        {"RandomCrop(8), RandomRotation(5, expand=True)", 0, 0},
        {"RandomChoice([CenterCrop(8), RandomResizedCrop(8)])", 8, 8},
        {"RandomChoice([CenterCrop(8), CenterCrop(9)])", 0, 0},
        {"RandomChoice([CenterCrop(8), CenterCrop(9)], [0, 1])", 9, 9},
        {"CenterCrop(8), RandomApply([Pad(1)])", 0, 0},
        {"CenterCrop(8), RandomOrder([RandomInvert(), RandomCrop(8, 1)])", 8, 8},
        {"CenterCrop(8), RandomOrder([Pad(1), CenterCrop(10)])", 0, 0},
        {"CropResize(1, 2, 3, 4, size=(5, 6))", 5, 6},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        ViewInfo view = info_of(CASES[i].transform).views[0];
        cr_expect(view.width == CASES[i].width && view.height == CASES[i].height, "%s: %dx%d",
                  CASES[i].transform, view.width, view.height);
    }
}

Test(planning, casts_and_normalize_become_one_scale_and_bias) {
    static const struct {
        const char *transform;
        DType dtype;
        float scale, bias;
    } CASES[] = {
        {"ToImage(), ToPureTensor()", DTYPE_U8, 1, 0},
        {"ToTensor()", DTYPE_F32, 1.0f / 255, 0},
        {"ToTensor(), ToPILImage()", DTYPE_U8, 1, 0},
        {"PILToTensor(), ConvertImageDtype(torch.half)", DTYPE_F16, 1.0f / 255, 0},
        {"ToImage(), ToDtype(torch.float32), Normalize([128], [64])", DTYPE_F32, 1.0f / 64, -2},
        {"ToTensor(), ToDtype(torch.bfloat16, scale=True)", DTYPE_BF16, 1.0f / 255, 0},
        {"ToImage(), ToDtype({tv_tensors.Image: torch.float32, tv_tensors.Mask: torch.int64, "
         "'others': None}, True), Normalize(0.5, 0.5)",
         DTYPE_F32, 2.0f / 255, -1},
        {"ToImage(), ToDtype({tv_tensors.Mask: torch.int64, 'others': None})", DTYPE_U8, 1, 0},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        ViewInfo view = info_of(CASES[i].transform).views[0];
        cr_expect(view.finish.dtype == CASES[i].dtype && view.finish.scale[2] == CASES[i].scale &&
                      view.finish.bias[2] == CASES[i].bias && !view.finish_is_left,
                  "%s", CASES[i].transform);
    }
}

Test(planning, dtype_casts_bytes_plainly_and_never_drops_a_normalize) {
    PlanRequest request = request_for("CenterCrop(4)");
    request.dtype = DTYPE_F32;
    Plan *plan = try_plan(&request, &(Error){0});
    ViewFinish finish = plan_info(plan)->views[0].finish;
    cr_expect(finish.dtype == DTYPE_F32 && finish.scale[0] == 1 && finish.bias[0] == 0);
    plan_destroy(plan);

    request = request_for("ToTensor()");
    request.dtype = DTYPE_U8;
    expect_refusal(request, "--dtype u8: the transform makes floats");
}

Test(planning, erasing_is_described_in_the_units_of_the_output) {
    ViewInfo view =
        info_of("ToTensor(), RandomErasing(0.2, value=1), Normalize(0.5, 0.25)").views[0];
    cr_expect(view.finish_is_left);
    cr_expect_eq(view.finish.erasing.probability, 0.2);
    cr_expect(view.finish.erasing.value[1] == 2 && view.finish.erasing.noise[1] == 0);

    Erasing timm =
        info_of("ToTensor(), RandomErasing(0.25, mode='pixel', max_count=1, device='cpu')")
            .views[0]
            .finish.erasing;
    cr_expect(timm.probability == 0.25 && timm.noise[0] == 1);
    cr_expect(timm.scale[1] == 1.0 / 3 && timm.ratio[1] == 1 / 0.3);
    cr_expect_not(info_of("RandomErasing(p=0)").views[0].finish_is_left);
}

Test(planning, nested_choices_of_mixing_become_one_list) {
    Mixing mixing = info_of("ToTensor(), RandomApply([RandomChoice("
                            "[MixUp(alpha=0.2), CutMix(num_classes=7)], p=[3, 1])], p=0.5)")
                        .mixing;
    cr_assert(mixing.choice_count == 3 && mixing.class_count == 7);
    cr_expect(mixing.choices[0].kind == MIX_UP && mixing.choices[0].alpha == 0.2);
    cr_expect(mixing.choices[0].probability == 0.375 && mixing.choices[1].probability == 0.125);
    cr_expect(mixing.choices[1].kind == MIX_CUT && mixing.choices[2].kind == MIX_NONE);
}

Test(planning, views_have_their_own_shapes_and_share_what_follows) {
    PlanInfo info = info_of(
        "Compose([Views([CenterCrop(8)] + [[CenterCrop(4), Grayscale()]] * 2), ToTensor()])");
    cr_assert(info.has_views && info.view_count == 3);
    cr_expect(info.views[0].width == 8 && info.views[0].channels == 3);
    cr_expect(info.views[2].width == 4 && info.views[2].channels == 1);
    cr_expect_eq(info.views[2].finish.dtype, DTYPE_F32);
}
