import pytest

from ctc import InputError
from ctc.datasets import BORDERS, NOT_IN_THE_PAPER
from ctc.recipe import Recipe, find_recipe, read_recipe, with_settings, write_recipe
from ctc.shipped import MODELS, WEIGHTS


def test_every_dataset_has_a_recipe_with_weights():
    for name in [*BORDERS.keys() - NOT_IN_THE_PAPER, "general"]:
        assert find_recipe(None, name) == find_recipe(name) == MODELS / f"{name}.toml"
        assert read_recipe(find_recipe(name)).weights.is_file()
    assert {find_recipe(None, name).stem for name in ("my", *NOT_IN_THE_PAPER)} == {"general"}
    assert sum(path.stat().st_size for path in WEIGHTS.iterdir()) < 32 * 2**20


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match=r"HeLa: .*Fluo-N2DL-HeLa"):
        find_recipe("HeLa")


def test_round_trip(tmp_path):
    recipe = with_settings(Recipe(), {"resize": 0.4, "gate": 30, "step": None})
    write_recipe(recipe, tmp_path / "general.toml")
    assert read_recipe(find_recipe(tmp_path)) == recipe
    assert (recipe.segment.resize, recipe.track.gate, recipe.track.step) == (0.4, 30, None)


def test_as_notepad_saves_it(tmp_path):
    (tmp_path / "r.toml").write_bytes(b"\xef\xbb\xbf[segment]\r\nresize = 2\r\n")
    assert read_recipe(tmp_path / "r.toml").segment.resize == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"[segment]\nresise = 2", "segment.resise: unknown key; did you mean resize"),
        (b"[train]\nmin_area = 2", r"min_area under \[segment\]"),
        (b"[segment]\nresize = 0", "segment.resize"),
        (b"[segment]\nresize = nan", "segment.resize"),
        (b"[segment]\nresize = 0,5", "line 2"),
        (b"version = 2", "version"),
        ("version = 1".encode("utf-16"), "UTF-8"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    (tmp_path / "r.toml").write_bytes(text)
    with pytest.raises(InputError, match=f"r.toml.*{message}"):
        read_recipe(tmp_path / "r.toml")
