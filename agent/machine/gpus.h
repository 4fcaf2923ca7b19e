/* The machine's NVIDIA GPUs, by way of the driver's own library, which is loaded at run time. */
#pragma once

#include <glib.h>

#define GPUS_LIBRARY "libnvidia-ml.so.1"

/* The model name of each device. Empty where there is no such library, or no driver behind it. */
GPtrArray *gpus_detect(const char *library);
