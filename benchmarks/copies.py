"""How many altered pictures and reworded texts are found, and how the searches grow."""

import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
from altered_images import ALTERATIONS
from PIL import Image, ImageOps
from public_tables import FOLDER

import unseen


def units(data, out, **options):
    """Each row's unit, and the seconds that the split took."""
    start = time.perf_counter()
    unseen.split(data, out=out, **options)
    seconds, rows = time.perf_counter() - start, pl.read_parquet(out / "rows.parquet")
    shutil.rmtree(out)
    return rows, seconds


def unit_by_image(folder):
    rows, seconds = units(folder, folder.with_suffix(".study"), link=True)
    return dict(rows.select("image", "unit").rows()), seconds


def plant(folder, names, alter, random):
    for name in names:
        with Image.open(folder / name) as picture:
            upright = ImageOps.exif_transpose(picture).convert("RGB")
        (folder / f"{name}.copy.jpg").write_bytes(alter(upright, random))


def found_and_joined(unit, names, alone):
    """The share of copies with their originals, and of `alone` pictures that joined another."""
    sizes = Counter(unit[name] for name in alone)
    found = np.mean([unit[name] == unit[f"{name}.copy.jpg"] for name in names])
    return f"{found:.1%}", f"{np.mean([sizes[unit[name]] > 1 for name in alone]):.1%}"


def public_folders(scratch):
    print("| folder | copy | found | distinct pictures joined |\n|---|---|---|---|")
    for source in sorted((FOLDER.parent / "images").iterdir()):
        for kind, alter in {"none": None, **ALTERATIONS}.items():
            folder = shutil.copytree(source, scratch / "pictures", copy_function=shutil.copyfile)
            for each in (folder, *folder.glob("*/")):
                each.chmod(0o755)
            if alter is None:
                unit = unit_by_image(folder)[0]
                names, distinct = [*unit], [*{code: name for name, code in unit.items()}.values()]
                print(f"| {source.name} | none | {len(names)} in {len(distinct)} units | |")
            else:
                plant(folder, names, alter, np.random.default_rng(1))
                cells = found_and_joined(unit_by_image(folder)[0], names, distinct)
                print(f"| {source.name} | {kind} | {' | '.join(cells)} |", flush=True)
            shutil.rmtree(folder)


def generated_pictures(scratch, count):
    """Blots of colour at three scales. One file in ten is an altered copy."""
    random, folder = np.random.default_rng(0), scratch / "blots"
    names = [f"class{at % 4}/{at}.jpg" for at in range(count * 9 // 10)]
    for name in names:
        layers = (random.integers(0, 256, (side, side, 3), np.uint8) for side in (3, 8, 24))
        a, b, c = (Image.fromarray(each).resize((160, 120), Image.BICUBIC) for each in layers)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.blend(a, Image.blend(b, c, 0.3), 0.5).save(folder / name, quality=85)
    copied = names[: count // 10]
    for at, alter in enumerate(ALTERATIONS.values()):
        plant(folder, copied[at :: len(ALTERATIONS)], alter, random)
    unit, seconds = unit_by_image(folder)
    shutil.rmtree(folder)
    return seconds, *found_and_joined(unit, copied, names)


def generated_messages(scratch, count):
    """Of 10 to 30 words by Zipf's law. One in ten is another with one word in eight changed."""
    random, first, copies = np.random.default_rng(0), count * 9 // 10, count // 10
    odds = 1 / np.arange(1, 30_001)
    words, lengths = (
        random.choice(30_000, (first, 30), p=odds / odds.sum()),
        random.integers(10, 31, first),
    )
    changed = words[:copies].copy()
    for row, length in zip(changed, lengths, strict=False):
        row[random.choice(length, length // 8, replace=False)] = random.integers(
            0, 30_000, length // 8
        )
    rows = zip([*words.tolist(), *changed.tolist()], [*lengths, *lengths[:copies]], strict=True)
    texts = [" ".join(f"w{word}" for word in row[:length]) for row, length in rows]
    pl.DataFrame({"text": texts, "y": np.arange(count) % 2}).write_csv(scratch / "messages.csv")
    rows, seconds = units(scratch / "messages.csv", scratch / "messages.study", target="y")
    unit = rows["unit"]
    joined = unit[:first].is_duplicated().mean()
    return seconds, f"{(unit[:copies] == unit[first:]).mean():.1%}", f"{joined:.1%}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        public_folders(Path(name))
        print(
            "\n| `split` of | time | each | copies found | distinct joined |\n|---|---|---|---|---|"
        )
        for what, make, counts in (
            ("pictures", generated_pictures, (5_000, 50_000)),
            ("messages", generated_messages, (50_000, 500_000)),
        ):
            for count in counts:
                seconds, found, joined = make(Path(name), count)
                each = f"{seconds / count * 1e6:,.0f} µs"
                print(
                    f"| {count:,} {what} | {seconds:.1f} s | {each} | {found} | {joined} |",
                    flush=True,
                )
