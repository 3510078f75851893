import base64
import re
import shutil
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
import tifffile
from scipy import ndimage, stats

import ctc
from ctc import InputError
from ctc.export.comparison import difference
from tests.cases import save_family


@pytest.fixture
def plate(tmp_path):
    folder = save_family(tmp_path / "one")
    for name in ("p_A01_s1_RES", "p_A01_s2_RES", "p_B2_s1_RES"):
        shutil.copytree(folder, tmp_path / "plate" / name)
    return tmp_path / "plate"


def typed(plate, text):
    (path := plate.parent / "layout.csv").write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    "text",
    [
        "well,condition\nA01,NA\nB02,007 µM\nH12,unused",
        "\ufeffWell ; condition;;\r\na1; NA;;\r\n;;;\r\nB 2;007 µM ;;\r\n",
        "Plate 4\nDate;2024\nwell;condition\nA1;NA\nB2;007 µM",
        "\t1\t2\nA\tNA\t\nB\t\t007 µM\n",
        'condition,Movie\nNA,p_A01_s1\nNA,p_a01_s2_RES\n"007 µM",p_B2_s1.tif\n',
    ],
)
def test_layouts_as_people_type_them(plate, text):
    table = ctc.tabulate(plate, "movie", typed(plate, text))
    assert table[["movie", "well", "condition"]].to_numpy().tolist() == [
        ["p_A01_s1", "A01", "NA"],
        ["p_A01_s2", "A01", "NA"],
        ["p_B2_s1", "B02", "007 µM"],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,drug\nA1,x", "needs a column called well"),
        ("well,drug,Drug\nA1,x,y", "a name of its own"),
        ("well,drug\nA1,0,5", "a name of its own"),
        ("well,drug\nA1,x\nA01,y", "A01 is there twice"),
        ("well,drug\nC1,x", "names none of the movies"),
        ("well,drug", "no rows"),
    ],
)
def test_faulty_layouts(plate, text, message):
    with pytest.raises(InputError, match=message):
        ctc.tabulate(plate, "movie", typed(plate, text))


def test_names_stay_text_in_tables_and_pages(cli, plate):
    (plate / "p_B2_s1_RES").rename(plate / "=<b>#1_RES")
    layout = typed(plate, "well,@drug,dose,cell\nA1,=1+1 <script>$x$,-5,HeLa")
    assert (
        "has no row for =<b>#1"
        in cli("export", plate, "-o", plate / "a.csv", "--layout", layout)[2]
    )
    table = pd.read_csv(plate / "a.csv", dtype=str).drop_duplicates("movie").set_index("movie")
    assert table.loc["p_A01_s1", ["'@drug", "dose", "layout_cell"]].tolist() == [
        "'=1+1 <script>$x$",
        "-5",
        "HeLa",
    ]
    assert "'=<b>#1" in table.index
    page = ctc.write_plate_report(plate, layout=layout, by="@drug").read_text()
    assert not re.search("<script|<b>", page)
    assert all((plate / unquote(link)).is_file() for link in re.findall('href="(.+?)"', page))
    assert b"&lt;script&gt;$x$" in base64.b64decode(re.findall('base64,(.+?)"', page)[0])


def test_options_that_do_not_fit(cli, plate):
    layout, one = typed(plate, "well,drug,dose\nA1,x,1"), plate / "p_B2_s1_RES"
    for words, message in [
        (["export", plate, "-o", plate / "a.xml"], "are for a .csv"),
        (["export", one, "-o", plate / "a.csv", "--frame", 1], "are for .svg"),
        (["export", plate, "-o", plate / "a.csv", "--images", one], "of one result"),
        (["export", plate, "-o", layout, "--layout", layout, "--overwrite"], "is the layout"),
        (["export", one, "-o", plate / "a.png", "--colour-by", "size"], "the columns are cell,"),
        (["export", one, "-o", plate / "a.png", "--frame", 6], "0 to 5"),
        (["export", one, "-o", plate / "a.png", "--frame", 1, "--colour-by", "x"], "is for"),
        (["report", plate, "--layout", layout], "say with --by"),
        (["report", plate, "--by", "drug"], "a column of --layout"),
        (["report", plate, "--control", "mock"], "the conditions are all"),
        (["report", plate, "--gt", one], "truth of one result"),
        (["report", plate, "--images", one], "of one result"),
    ]:
        status, _, said = cli(*words)
        assert (status, message in said) == (1, True), words
    for results, per in ([], "cell"), (plate, "well"):
        with pytest.raises(InputError, match=r"no result|per is one of"):
            ctc.tabulate(results, per)


def test_the_difference_is_welchs():
    one, other = pd.Series([3, 4, 8, np.nan]), pd.Series([1.0, 2, 1.5, 1.1])
    theirs = stats.ttest_ind(one.dropna(), other, equal_var=False).confidence_interval()
    assert difference(one, other)[1:] == pytest.approx(tuple(theirs))


def test_from_a_raw_folder_to_a_comparison_in_two_commands(cli, tmp_path):
    (raw := tmp_path / "raw").mkdir()
    for seed, well in enumerate(["A1", "A2", "A3", "B1", "B2", "B3"]):
        movie = ctc.simulate(4, (128, 128), 3, seed=seed, cycle=1000)
        for t, (frame, mask) in enumerate(zip(movie.frames, movie.masks, strict=True)):
            body = ndimage.distance_transform_edt(mask == 0) < 10
            reporter = 100 + 200 * body * np.where(mask, 2 if "B" in well else 0.5, 1)
            tifffile.imwrite(raw / f"e_{well}_H2B_t{t}.tif", frame)
            tifffile.imwrite(raw / f"e_{well}_KTR_t{t}.tif", np.uint16(reporter))
    layout = typed(raw, ",1,2,3\nA,mock,mock,Mock\nB,drug,drug,drug")
    status, _, said = cli("run", raw, "--channel", "H2B", "-o", tmp_path / "out")
    assert (status, "6 movies: A1, A2, A3, B1, B2, B3" in said) == (0, True)
    assert cli("report", tmp_path / "out", "--layout", layout)[0] == 0
    ratios = (tmp_path / "out" / "ctc_report.html").read_text().split("<h2>KTR, cell ÷ ring")[1]
    assert "<td>mock</td><td>3</td><td>0.5 " in ratios
    assert re.search("<td>drug</td><td>3</td><td>2 .*<td>1.5 ", ratios)
