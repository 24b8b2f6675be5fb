#include "transform/advice.h"

#include "base/suggest.h"
#include "base/text.h"

#define ALBUMENTATIONS "is Albumentations', whose arguments differ; write torchvision's operator"
#define KORNIA "is Kornia's, whose arguments differ; write torchvision's operator"
#define OWN_BLUR "is the script's own class; write torchvision's: GaussianBlur(9, sigma=(0.1, 2.0))"

static const struct {
    const char *start, *verdict;
} OTHER_ORIGINS[] = {
    {"A.", ALBUMENTATIONS},
    {"albu.", ALBUMENTATIONS},
    {"albumentations.", ALBUMENTATIONS},
    {"K.", KORNIA},
    {"kornia.", KORNIA},
    {"utils.GaussianBlur", OWN_BLUR},
    {"moco.loader.GaussianBlur", OWN_BLUR},
    {"simsiam.loader.GaussianBlur", OWN_BLUR},
};

bool advice_check_origin(const Value *call, Error *error) {
    for (size_t i = 0; i < COUNT_OF(OTHER_ORIGINS); i++)
        if (strncmp(call->dotted, OTHER_ORIGINS[i].start, strlen(OTHER_ORIGINS[i].start)) == 0)
            return FAIL_AT(call, error, "%s %s", call->dotted, OTHER_ORIGINS[i].verdict);
    return true;
}

#define ON_THE_BATCH                                                                               \
    "pass it to stoker.Loader(transform=...) as an object, apply it to the batch in the trainer, " \
    "or write it as a plug-in (--plugin)"
#define AS_AN_OBJECT "pass what it returns to stoker.Loader(transform=...), or write out its steps"

static const struct {
    const char *name, *advice;
} UNSUPPORTED[] = {
    /* Gluon's */
    {"RandomFlipLeftRight", "use RandomHorizontalFlip()"},
    {"RandomFlipTopBottom", "use RandomVerticalFlip()"},
    {"RandomBrightness", "use ColorJitter(brightness=...)"},
    {"RandomContrast", "use ColorJitter(contrast=...)"},
    {"RandomSaturation", "use ColorJitter(saturation=...)"},
    {"RandomHue", "use ColorJitter(hue=...)"},
    {"RandomColorJitter", "use ColorJitter(...)"},
    {"RandomGray", "use RandomGrayscale(p=0.5)"},
    {"Rotate", "use RandomRotation((degrees, degrees))"},
    {"Cast", "use ToDtype(torch.float32)"},
    {"HybridCompose", "use Compose([...])"},
    {"HybridRandomApply", "use RandomApply([...])"},
    /* torchvision's */
    {"Scale", "use Resize(...)"},
    {"RandomSizedCrop", "use RandomResizedCrop(...)"},
    {"ElasticTransform", ON_THE_BATCH},
    {"LinearTransformation", "apply it to the batch in the trainer"},
    {"Lambda", ON_THE_BATCH},
    {"transforms", AS_AN_OBJECT}, /* of pretrained weights */
    /* timm's */
    {"RandomResizedCropAndInterpolation", "use RandomResizedCrop(...)"},
    {"MaybeToTensor", "use ToTensor()"},
    {"create_transform", AS_AN_OBJECT},
    /* Those of well-known training scripts */
    {"TwoCropsTransform", "use Views([transform] * 2)"},
    {"TwoCropTransform", "use Views([transform] * 2)"},
    {"ContrastiveTransformations", "use Views([transform] * n_views)"},
    {"ContrastiveLearningViewGenerator", "use Views([transform] * n_views)"},
    {"Solarization", "use RandomSolarize(128, p)"},
    {"Solarize", "use RandomSolarize(128, p)"},
};

bool advice_fail_unknown(const OperatorTable *operators, const Value *call, Error *error) {
    if (call->kind == VALUE_NAME &&
        text_ends_with(bytes_of_text(call->text), "to_rgb")) /* CLIP's */
        return FAIL_AT(call, error, "leave %s out, since images are RGB already", call->text);
    if (call->kind == VALUE_NAME)
        return value_fail_unknown(call, error);
    for (size_t i = 0; i < COUNT_OF(UNSUPPORTED); i++)
        if (strcmp(call->text, UNSUPPORTED[i].name) == 0)
            return FAIL_AT(call, error, "there is no operator %s; %s", call->text,
                           UNSUPPORTED[i].advice);
    Suggestion suggestion = {.typed = call->text};
    for (size_t i = 0; i < operators->count; i++)
        suggestion_offer(&suggestion, operator_table_at(operators, i)->name);
    if (suggestion.nearest)
        return FAIL_AT(call, error, "there is no operator %s; did you mean %s?", call->text,
                       suggestion.nearest);
    return FAIL_AT(call, error, "there is no operator %s; `stoker env --operators` lists them",
                   call->text);
}
