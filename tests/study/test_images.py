import runpy
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from PIL import Image

import unseen
from unseen.tables.images import decoding, pictures

ALTERED = runpy.run_path(str(Path(__file__).resolve().parents[2] / "benchmarks/altered_images.py"))


def contents(folder):
    return {
        file.relative_to(folder).as_posix(): file.read_bytes()
        for file in Path(folder).rglob("*")
        if file.is_file()
    }


def by_image(column, study="photos.study"):
    return dict(pl.read_parquet(f"{study}/rows.parquet").select("image", column).rows())


def test_run_and_predict_need_no_option(photos, cli):
    before = contents(photos)
    found = cli("run photos --model linear --json").json
    assert (found["classes"], found["test"]["recall"]["value"]) == (["opah", "tuna"], 1)
    shutil.copytree(photos / "tuna", "new")
    Path("new/cut.png").write_bytes(before["tuna/boat0_0.png"][:200])
    assert "cut.png" in cli("predict photos.study new --out p.csv").err
    assert pl.read_csv("p.csv")["prediction"].to_list() == ["tuna"] * 40 + [None]
    assert contents(photos) == before


@pytest.mark.parametrize("link", [False, True])
def test_the_parts_are_folders_of_classes(photos, link):
    unseen.split(photos, link=link)
    parts = [contents(f"photos.study/{part}") for part in ("train", "validation", "sealed/test")]
    assert [len(part) for part in parts] == [64, 8, 8]
    assert parts[0] | parts[1] | parts[2] == contents(photos)
    assert Path("photos.study/train", next(iter(parts[0]))).is_symlink() == link
    inputs = contents("photos.study/test_inputs")
    assert sorted(inputs.values()) == sorted(parts[2].values())
    assert not any("opah" in name for name in inputs)
    unseen.split(photos, sizes="50/50", resplit=True)
    assert len(contents("photos.study/train")) == 40
    assert not Path("photos.study/validation").exists() and len(contents(photos)) == 80


def test_predictions_for_the_test_inputs_are_in_order(photos):
    study = unseen.split(photos).select("linear")
    study.predict("photos.study/test_inputs", out="p.csv")
    assert study.evaluate("p.csv")["accuracy"].value == 1


@pytest.mark.parametrize("kind", ALTERED["ALTERATIONS"])
def test_altered_copies_stay_with_their_originals(photos, kind):
    random, originals = np.random.default_rng(0), sorted(contents(photos))
    for name in originals:
        with Image.open(photos / name) as picture:
            (photos / f"{name}.jpg").write_bytes(ALTERED["ALTERATIONS"][kind](picture, random))
    unseen.split(photos)
    unit = by_image("unit")
    assert np.mean([unit[name] == unit[f"{name}.jpg"] for name in originals]) >= 0.95
    assert len({unit[name] for name in originals}) == 80


def test_many_copies_of_one_picture_are_one_unit(photos):
    random = np.random.default_rng(0)
    with Image.open(photos / "opah/boat0_0.png") as picture:
        for number, alter in enumerate([*ALTERED["ALTERATIONS"].values()] * 3):
            (photos / f"opah/copy{number}.jpg").write_bytes(alter(picture, random))
    unseen.split(photos, sizes="70/30")
    assert len(set(by_image("unit").values())) == 80


def test_strays_and_unreadable_files_are_named(photos, monkeypatch):
    monkeypatch.setattr(decoding, "MOST_PIXELS", 20_000)
    Image.new("L", (200, 200)).save(photos / "opah/huge.png")
    (photos / "opah/empty.JPG").touch()
    (photos / "tuna/Thumbs.db").touch()
    study = unseen.split(photos)
    notes = " ".join(study.status()["notes"])
    assert all(name in notes for name in ("huge.png", "empty.JPG", "Thumbs.db"))
    assert study.parts["unused"] == 2


def test_odd_modes_are_read(photos):
    ramp = np.linspace(0, 4000, 64 * 64).reshape(64, 64)
    Image.fromarray(ramp.astype(np.uint16)).save("deep.png")
    Image.new("RGBA", (9, 9), (0, 0, 0, 0)).save("clear.png")
    deep, clear = pictures.open_pictures([Path("deep.png"), Path("clear.png")], None).pixels
    assert (deep.mean(), clear.min()) == (pytest.approx(127, abs=2), 255)


def test_files_of_one_name_never_overwrite_each_other(photos):
    (photos / "tuna").rename(photos / "Opah ")
    shutil.copytree(photos / "opah", photos / "ray", ignore=shutil.ignore_patterns("boat[1-9]*"))
    unseen.split(photos, no_infer=True)
    found = [contents(f"photos.study/{part}") for part in ("train", "validation", "sealed/test")]
    assert sum(map(len, found)) == 84
    assert len({name.split("/")[0] for part in found for name in part}) == 2


def test_renamed_files_keep_their_parts(photos):
    unseen.split(photos)
    before = by_image("part")
    for name in before:
        (photos / name).rename(photos / name.replace("boat", "ship"))
    unseen.split(photos)
    assert {n.replace("ship", "boat"): part for n, part in by_image("part").items()} == before


def test_a_group_is_a_pattern_on_the_names(photos, cli):
    for options in ("--group ^(boat\\d+)_", ""):
        cli(f"split photos {options}")
        assert len({(n[5:10], part) for n, part in by_image("part").items()}) == 10
    assert "matches no" in cli("split photos --group ship --resplit", status=2).err


def test_a_table_of_paths(photos, monkeypatch):
    names = sorted(contents(photos))
    table = pl.DataFrame(
        {"file": names, "depth": np.arange(80) % 7, "fish": [n[:4] for n in names]}
    )
    table.write_csv("catch.csv")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    study = unseen.run("../catch.csv", "fish", model="linear")
    assert study.test["accuracy"].value == 1
    assert study.predict("../catch.csv")["prediction"].to_list() == table["fish"].to_list()
    shutil.rmtree("../photos")
    assert unseen.load("catch.study").select("tree").winner.name == "tree"


def test_folders_named_for_parts_are_adopted_and_audited(photos):
    for part, left_out in {"train": "boat[01]*", "test": "boat[2-9]*"}.items():
        shutil.copytree(photos, f"cut/{part}", ignore=shutil.ignore_patterns(left_out))
    assert unseen.split("cut").parts["test"] == 16
    assert not unseen.audit(train="cut/train", test="cut/test").fails_at("error")
    Image.open("cut/train/opah/boat5_20.png").resize((60, 45)).save("cut/test/opah/twin.jpg")
    failed = [
        f for f in unseen.audit(train="cut/train", test="cut/test").findings if f.fails_at("error")
    ]
    assert [(each.code, each.rows) for each in failed] == [("copied-rows", 2)]


def test_a_study_inside_the_folder_is_no_class(photos, monkeypatch):
    monkeypatch.chdir(photos)
    assert [unseen.split(".").parts["train"] for _ in range(2)] == [64, 64]
    with pytest.raises(unseen.UnseenError, match="study itself"):
        unseen.split("photos.study/train", out="photos.study")


def test_an_embedding_is_computed_once(photos, monkeypatch):
    seen = []

    def features(prepared):
        seen.extend(prepared)
        return np.float32(prepared)

    colour = SimpleNamespace(prepare=lambda p: np.mean(p, (0, 1)), features=features, side=32)
    monkeypatch.setattr(pictures, "network", lambda name: colour)
    for options in ({"embedding": "colour"}, {}):
        assert unseen.run(photos, model="linear", **options).test["accuracy"].value == 1
    assert len(seen) == 80


def test_the_missing_extra_is_named(photos, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "timm", None)
    assert "unseen[timm]" in cli("run photos --embedding resnet10t", status=2).err
    assert not Path("photos.study").exists()


@pytest.mark.parametrize(("folder", "rows"), [("shapes", 299), ("brain_mri", 253)])
@pytest.mark.slow
def test_the_public_folders(shared, folder, rows):
    study = unseen.run(shared / "images" / folder, model="linear", metric="accuracy")
    assert sum(study.parts.values()) == rows
    assert study.test["accuracy"].value > study.baseline["accuracy"].value + 0.1


def test_a_study_is_never_taken_for_its_own_data(photos, cli):
    cli("split photos")
    before = contents("photos.study")
    Path("linked").mkdir()
    for kind in ("opah", "tuna"):
        Path("linked", kind).symlink_to(Path("photos.study/train", kind).absolute())
    assert "is a study" in cli("split photos.study", status=2).err
    cli("split linked --out photos.study --resplit --link", status=2)
    Path("photos.study/train/opah/mine.png").touch()
    assert "Move yours" in cli("split photos", status=2).err
    assert contents("photos.study").items() >= before.items()


def test_images_that_are_saved_again_keep_their_parts(photos):
    unseen.split(photos, link=True)
    before = by_image("part")
    for name in [*before][::3]:
        Image.open(photos / name).copy().save(photos / name, compress_level=1)
    unseen.split(photos)
    assert by_image("part") == before
    assert all(file.is_symlink() for file in Path("photos.study/train").glob("*/*"))


def test_a_contests_layout(photos):
    shutil.copytree(photos, "contest/seg_train")
    shutil.copytree(photos / "opah", "contest/seg_test", ignore=shutil.ignore_patterns("*[1-9]_*"))
    study = unseen.split("contest")
    assert (study.status()["classes"], study.parts["unused"]) == (["opah", "tuna"], 4)


def test_images_that_are_not_found_are_named(cli):
    pl.DataFrame({"file": [f"{n}.png" for n in range(40)], "y": [0, 1] * 20}).write_csv("t.csv")
    assert "were not found" in cli("run t.csv --target y", status=2).err


def test_a_picture_with_damaged_exif_is_read():
    Image.new("RGB", (9, 7), "red").save("a.png", exif=b"Exif\0\0nonsense")
    picture, shorter = decoding.decoded(Path("a.png").read_bytes(), 64)
    assert (picture.getpixel((0, 0)), shorter) == ((255, 0, 0), 7)


@pytest.mark.parametrize(
    ("name", "levels", "options", "greys"),
    [
        ("clear.png", np.uint16([7, 1000, 5000]), {"transparency": 7}, [255, 51, 255]),
        ("negative.tif", np.uint16([0, 1000, 5000]), {"tiffinfo": {262: 0}}, [255, 204, 0]),
        ("infinite.tif", np.float32([np.inf, -np.inf, 1, 5]), {}, [0, 0, 51, 255]),
    ],
)
def test_deep_greys_are_read_as_they_look(name, levels, options, greys):
    Image.fromarray(levels[None]).save(name, **options)
    picture, _ = decoding.decoded(Path(name).read_bytes(), 64)
    assert np.asarray(picture)[0, :, 0].tolist() == greys


@pytest.mark.parametrize("names", [("NA", "tuna"), ("1", "None"), ("-", "null")])
def test_a_folders_name_is_never_a_gap(photos, names):
    for old, new in zip(("opah", "tuna"), names, strict=True):
        (photos / old).rename(photos / new)
    study = unseen.split(photos).select("linear")
    assert (study.status()["classes"], study.parts["unused"]) == ([*names], 0)
    study.predict("photos.study/test_inputs", out="p.csv")
    assert study.evaluate("p.csv")["accuracy"].value == 1
