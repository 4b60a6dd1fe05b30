"""When edge attributes may be masked, and when leaving them unread is worth a warning."""

import pytest

from skgcl import GCL, FeaturePropagation
from skgcl.augment import Compose, RandomChoice
from tests.helpers import molecules, quick


@pytest.mark.parametrize(
    "augmentation", [RandomChoice(["PPR", "EAM"]), Compose(["FM", RandomChoice(["PPR", "EAM"])])]
)
def test_a_diffusion_and_a_mask_may_be_alternatives(augmentation):
    quick(GCL, augmentation=augmentation).fit(molecules())


@pytest.mark.parametrize(
    "augmentation",
    [
        RandomChoice(["PPR", "EAM"], n_choices=2),
        RandomChoice(["PPR+EAM", "ER"]),
        Compose([RandomChoice(["PPR", "ER"]), "EAD"]),
    ],
)
def test_a_mask_that_may_follow_a_diffusion_is_refused_before_training(augmentation, trainings):
    with pytest.raises(ValueError, match="no diffusion may come first"):
        quick(GCL, augmentation=augmentation).fit(molecules())
    assert not trainings


def test_a_warning_points_to_the_caller():
    with pytest.warns(UserWarning, match="encoder='gine'") as caught:
        quick(GCL, encoder="gin").fit(molecules())
    assert caught[0].filename == __file__


@pytest.mark.filterwarnings("error")
def test_the_baseline_gives_no_advice_on_encoders():
    FeaturePropagation().fit(molecules())
