from pathlib import Path

import pytest
from sklearn.model_selection import ParameterGrid

from skgcl._cli._values import assignment
from skgcl._study._config import Config
from skgcl._study._trial import make_estimator
from skgcl._utils.sklearn_compat import validate_params

STUDIES = Path(__file__).parents[2] / "examples" / "studies"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--set tau=0.1", "write params.tau"),
        ("--set params.tua=1", "Unknown key 'tua' in params for GRACE. Choose from ['tau']"),
        ("--set grid.tua=[1]", "Unknown key 'tua' in grid"),
        ("--set protocol.prob=svm", "Unknown key 'prob' in protocol"),
        ("--set protocol.param_grid.D=[1]", "Unknown key 'D' in protocol.param_grid"),
        ("--set data.towns.labels=x", "Unknown key 'labels' in data.towns"),
        ("--set grid.tau=0.1", "must be a list of values"),
        ("--set grid.tau=[-1]", "'tau' parameter"),
        ("--set params.augmentation=XY", "Cannot read the augmentation"),
        ("--set params.random_state=1", "which seeds does"),
        ("--set params.encoder=gine", "No cell of the grid is valid"),
        ("--set estimator=GRAZE", "No estimator is called 'GRAZE'"),
        ("--set dataset=Kora", "Did you mean 'Cora'"),
        ("--set seeds=[]", "empty list"),
        ("--set seeds=[0.5]", "must be an integer"),
        ("--set seeds.first=1", "not a table"),
        ("--set baselines=raw", "A baseline must be one of"),
        ("--set protocol.splits=official", "no effect on 'official' splits"),
        ("--set data.towns.edges=gone.csv", "neither beside the config nor in the data home"),
        ("--set data.Towns.params.max_epochs=1", "Unknown key 'Towns' in data"),
        ("--set dataset=Towns", "Spell it 'towns'"),
        ("--set data.towns.params.tau=9", "since the grid sets it"),
        ("--set protocol.param_grid.C=[-1]", "'C' parameter"),
        ("--set protocol.param_grid.C=1", "must be a list"),
        ("--set protocol.train_size=0.6", "train_size=0.6 and test_size=0.4"),
        ("--set params.encoder__x=1", "has no parts"),
        ("--set params.batch_size=8 --set params.fanout=[1]", "each of the encoder's 2 hops"),
        ("--jobs 0", "would run nothing"),
    ],
)
def test_mistakes_are_named_before_anything_runs(study, flags, message):
    assert message in study(flags, status=1).err
    assert not Path("small.csv").exists()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: "sedes = [1]\n" + text, "Unknown key 'sedes' in small.toml"),
        (lambda text: text + "sedes = [1]\n", "Unknown key 'sedes'"),
        (lambda text: text + "[grid", "not TOML"),
        (lambda text: "", "names no dataset"),
    ],
)
def test_a_faulty_file_is_refused(study, edit, message):
    Path("small.toml").write_text(edit(Path("small.toml").read_text()))
    assert message in study(status=1).err


def test_a_change_beats_the_reduced_size_the_grid_and_a_data_set_s_own_value(study):
    path = Path("small.toml")
    path.write_text(
        "\ufeff" + path.read_text() + "data.towns.params.encoder_norm = 'layer'\n", "utf-8"
    )
    config = Config.read(path, [("params.tau", 0.9), ("params.encoder_norm", "none")], reduced=True)
    assert config.params == {"n_components": 8, "max_epochs": 1, "tau": 0.9, "encoder_norm": None}
    assert (config.grid, config.data["towns"]["params"], config.seeds) == ([{}], {}, [0])
    assert config.data["towns"]["label"] == "kind"


def test_the_reduced_size_beats_a_data_set_s_own_value(study):
    path = Path("small.toml")
    path.write_text(path.read_text() + "[data.towns.params]\nmax_epochs = 7\n")
    assert Config.read(path).data["towns"]["params"] == {"max_epochs": 7}
    assert Config.read(path, reduced=True).data["towns"]["params"] == {}


def test_lists_need_no_quotes():
    assert assignment("key=[ER(0.2, 'degree'), none, [a, 1]]") == (
        "key",
        ["ER(0.2, 'degree')", None, ["a", 1]],
    )


@pytest.mark.parametrize("reduced", [False, True])
@pytest.mark.parametrize("path", sorted(STUDIES.rglob("*.toml")), ids=lambda path: path.stem)
def test_shipped_configs_are_valid(path, reduced):
    config = Config.read(path, reduced=reduced and "[reduced" in path.read_text())
    assert config.description
    for name in config.dataset:
        params = config.params | config.data.get(name, {}).get("params", {})
        for cell in ParameterGrid(config.grid):
            for estimator in config.estimator:
                validate_params(make_estimator(estimator, params | cell))
