#include "kernel/opencv.h"

#undef MIN /* OpenCV defines its own */
#undef MAX
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

namespace {

constexpr int FONT = cv::FONT_HERSHEY_SIMPLEX;

template <typename Work> bool guarded(Error *error, const Work &work) noexcept {
    try {
        work();
        return true;
    } catch (const cv::Exception &exception) {
        return FAIL(error, ERROR_SYSTEM, "OpenCV failed in %s: %s", exception.func.c_str(),
                    exception.err.c_str());
    } catch (const std::exception &exception) {
        return FAIL(error, ERROR_SYSTEM, "OpenCV failed: %s", exception.what());
    } catch (...) {
        return FAIL(error, ERROR_SYSTEM, "OpenCV failed");
    }
}

cv::Mat borrow(const Image *image) {
    return {image->height, image->width, CV_8UC(image->channels), image->pixels,
            static_cast<size_t>(image->stride)};
}

double font_scale(const TextStyle *style) {
    constexpr double CAPITAL_HEIGHT = 21;
    return style->height / CAPITAL_HEIGHT;
}

} // namespace

void opencv_set_threads(int count) {
    /* TBB starts no more threads than there are CPUs, and prints a warning if asked to. */
    auto set = [&] { cv::setNumThreads(count < 1 ? 0 : std::min(count, cv::getNumberOfCPUs())); };
    Error error;
    if (!guarded(&error, set))
        notice("%s", error.message);
}

bool opencv_gaussian_blur(Size kernel, double sigma, const Image *source, float *floats,
                          const Image *target, Error *error) {
    return guarded(error, [&] {
        cv::Mat across = cv::getGaussianKernel(kernel.width, sigma, CV_32F);
        cv::Mat down = cv::getGaussianKernel(kernel.height, sigma, CV_32F);
        cv::Mat values(source->height, source->width, CV_32FC(source->channels), floats);
        borrow(source).convertTo(values, CV_32F);
        /* A range of rows still sees those around it. */
        auto convolve = [&](const cv::Range &rows) {
            cv::sepFilter2D(values.rowRange(rows), borrow(target).rowRange(rows), CV_8U, across,
                            down, {-1, -1}, 0, cv::BORDER_REFLECT_101);
        };
        cv::parallel_for_({0, source->height}, convolve, cv::getNumThreads());
    });
}

bool opencv_draw_text(const Image *image, const char *text, int x, int y, const TextStyle *style,
                      Error *error) {
    return guarded(error, [&] {
        cv::Scalar color(style->color[0], style->color[1], style->color[2]);
        cv::putText(borrow(image), text, {x, y}, FONT, font_scale(style), color, 1, cv::LINE_AA);
    });
}

int opencv_text_width(const char *text, const TextStyle *style) {
    int width = 0;
    Error ignored;
    guarded(&ignored,
            [&] { width = cv::getTextSize(text, FONT, font_scale(style), 1, nullptr).width; });
    return width;
}
