from ctc.table import Table


def test_names_stay_text():
    table = Table(["name", "score"], [["=1+1", -0.5], ["<b>x|y", None]])
    assert table.csv().splitlines()[1:] == ["'=1+1,-0.5", "<b>x|y,"]
    assert table.markdown().splitlines()[-1] == r"| \<b\>x\|y | - |"
