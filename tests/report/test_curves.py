from wordgan.analysis.curves import TrainingCurves
from wordgan.report.curves import split_panels


def make_record(stage, step, loss_name, loss, validation=None):
    return {
        "stage": stage,
        "step": step,
        "curves": {"step": [step], loss_name: [loss]},
        "validation": validation,
    }


def test_each_stage_has_its_own_panels():
    log = [
        make_record("autoencoder", 1, "autoencoder/loss", 4.0, validation=2.1),
        make_record("length 2", 2, "critic/loss", 0.7, validation=3.8),
        make_record("length 4", 3, "critic/loss", 0.6, validation=3.7),
        make_record("label words", 4, "labels/loss", -1000.0),
    ]
    panels = split_panels(TrainingCurves.from_log(log))
    assert {
        title: [curve.values.tolist() for curve in curves.values()] for title, curves in panels.items()
    } == {
        "autoencoder: autoencoder/loss": [[4.0]],
        "autoencoder: validation": [[2.1]],
        "length 2 to length 4: GAN losses": [[0.7, 0.6]],
        "length 2 to length 4: validation": [[3.8, 3.7]],
        "label words: labels/loss": [[-1000.0]],
    }
