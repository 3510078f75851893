import numpy as np
import pytest

from ctc import InputError
from ctc.frames.masks import as_cells, open_cells
from ctc.frames.opening import open_masks
from tests.cases import save

LABELS = np.zeros((4, 20, 60), np.uint16)
for cell in range(6):
    LABELS[:, 5:12, 2 + 10 * cell : 8 + 10 * cell] = cell + 1
CELLS = LABELS > 0


def first(count):
    return LABELS * (count >= LABELS)


@pytest.mark.parametrize("count", [1, 2, 6])
@pytest.mark.parametrize(
    ("background", "cell"), [(False, True), (0, 1), (0, 255), (0.0, 1.0), (0, 7), (1, 2), (2, 1)]
)
def test_each_piece_of_a_binary_mask_is_a_cell(background, cell, count):
    labels = first(count)
    labels[1] = 0
    masks = np.where(labels > 0, cell, background)
    expected = masks if (cell, count) == (7, 1) else labels
    assert np.array_equal(list(open_cells(masks)), expected)
    assert np.array_equal(as_cells(masks[0], "a"), expected[0])


def test_pieces_of_volumes_and_of_files(tmp_path):
    assert np.array_equal(open_cells(CELLS[None])[0], LABELS)
    folder = save(tmp_path, CELLS.astype(np.uint8) * 255)
    assert np.array_equal(list(open_cells(folder)), LABELS)
    assert np.array_equal(list(open_masks(folder)), CELLS * 255)


@pytest.mark.parametrize("count", [1, 2, 6])
def test_a_label_in_two_pieces_stays_one(count):
    labels = first(count)
    labels[1, 8] = 0
    assert np.array_equal(list(open_cells(labels)), labels)


def test_a_later_frame_shows_that_the_masks_are_labels():
    labels = np.concatenate([first(2) > 0, first(2)])
    assert np.array_equal(list(open_cells(labels)), labels)


def test_a_lone_binary_cell_may_divide_at_the_end():
    labels = np.concatenate([first(1), first(2)[:1]])
    assert np.array_equal(list(open_cells(np.sign(labels))), labels)


def test_labels_may_fill_the_frame():
    for count in (1, 2, 6):
        labels = np.tile(np.arange(60) * count // 60 + 1, (20, 1))
        assert np.array_equal(as_cells(labels, "a"), labels)


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (CELLS[0] + 1 * (LABELS[0] > 4), "0, 1, 2 look like classes"),
        (CELLS[0] + 1 * (LABELS[0] > 4) + 1, "1, 2, 3 look like classes"),
        (~CELLS[0] * 255, "inverted"),
        (LABELS[0] + 1, "label 1 looks like the background"),
        (CELLS[0, 5:12] + 1, "which value is the background"),
    ],
)
def test_unclear_masks_are_refused(mask, message):
    with pytest.raises(InputError, match=message):
        as_cells(mask, "a")
