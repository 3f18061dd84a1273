/** Titles, by the names that models/make.py knows. */
export const MODELS = { "mobilenet-v2": "MobileNetV2", "resnet-50": "ResNet-50" };
