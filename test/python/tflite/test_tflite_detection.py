"""TFLite_Detection_PostProcess against TensorFlow."""

import numpy as np
import pytest
from flatbuffers import flexbuffers
from tflite_builder import Kind, Model
from tflite_oracle import check, run_tensorflow

BOXES, CLASSES, DETECTIONS = 60, 4, 12
FLOAT = Kind("float32")


@pytest.mark.parametrize(
    ("dtype", "regular", "classes_per_box", "threshold"),
    [
        ("uint8", False, 1, 0.3),
        ("uint8", False, 1, 0.97),
        ("uint8", True, 1, 0.3),
        ("float32", True, 1, 0.96),
        ("float32", False, 2, 0.3),
    ],
)
def test_detection(dtype, regular, classes_per_box, threshold, tmp_path):
    m = Model()
    anchors = m.rng.uniform([0.3, 0.3, 0.2, 0.2], [0.7, 0.7, 0.5, 0.5], [BOXES, 4])
    if dtype == "uint8":
        # Few distinct scores make many ties.
        levels = m.rng.integers(0, 32, [1, BOXES, CLASSES + 1]) * 8 + 7
        scores = m.input(Kind(dtype, 1 / 256), values=levels)
        anchors = m.constant(anchors * 256, scores.kind)
    else:
        scores = m.input(FLOAT, values=m.rng.random([1, BOXES, CLASSES]))
        anchors = m.constant(anchors, FLOAT)
    settings = {
        "num_classes": CLASSES,
        "max_detections": DETECTIONS,
        "max_classes_per_detection": classes_per_box,
        "detections_per_class": 3,
        "use_regular_nms": regular,
        "nms_score_threshold": threshold,
        "nms_iou_threshold": 0.3,
        "y_scale": 10.0,
        "x_scale": 9.0,
        "h_scale": 5.0,
        "w_scale": 4.0,
    }
    operands = [m.input(dtype, [1, BOXES, 4]), scores, anchors]
    m.op("TFLite_Detection_PostProcess", operands, [FLOAT] * 4, flexbuffers.Dumps(settings))

    # TensorFlow leaves the slots after the last detection as they were.
    *detections, count = run_tensorflow(m)
    assert count[0] > 2 and (threshold < 0.9 or count[0] < DETECTIONS)
    for values in detections:
        values[:, int(count[0]) * classes_per_box :] = 0
    check(m, tmp_path, expected=[*detections, np.asarray(count)])
