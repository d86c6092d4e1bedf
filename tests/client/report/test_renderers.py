import os
import re
from dataclasses import replace
from typing import get_args

from tallgrass.report.document import (
    Bar,
    BarChart,
    Block,
    Card,
    Caveat,
    Document,
    Footnote,
    Heading,
    IntervalChart,
    LineChart,
    Sentence,
    Series,
    Share,
    StepChart,
    Table,
    Tiles,
)
from tallgrass.report.page import render_page, write_page
from tallgrass.report.text import print_document

SHORT = Document([Sentence("Fine.")], "A title")


def every_block(text):
    series = [Series(text, [(0, 0), (5, 1)], label=text)]
    bars = BarChart(text, [text], [Bar(text, [1])], lambda amount: text)
    return [
        *(kind(text) for kind in (Sentence, Caveat, Footnote)),
        Heading(text, [text]),
        Table([text], [[text]]),
        Card(text, {text: text}),
        Tiles({text: text}),
        LineChart(text, text, text, series, (text, 1), text),
        IntervalChart(text, [Share(text, 0.5, (0, 1))]),
        StepChart(text, text, text, series, text),
        bars,
        replace(bars, vertical=True),
    ]


def printed(capsys, document):
    print_document(document)
    return capsys.readouterr().out


def test_outside_text_stays_text_in_every_block(capsys):
    odd = '"><script>\x1b[2J[bold]'
    document = Document(every_block(odd), odd, [odd], [odd])
    assert set(map(type, document.blocks)) == set(get_args(Block))
    assert not re.search(r'<script|"">|src=|href=|url\(', render_page(document))
    text = printed(capsys, document)
    assert "\x1b" not in text
    assert r"<script>\x1b[2J[bold]" in text


def test_warnings_come_first_on_a_page_and_last_in_text(capsys):
    document = replace(SHORT, warnings=["Mind this."])
    assert printed(capsys, document) == "A title\n  Fine.\n\nMind this.\n"
    assert re.search("A title.*Mind this.*Fine", render_page(document), re.DOTALL)


def test_columns_line_up_with_wide_characters(capsys):
    table = Table(["name", "n"], [["포켓몬", "1"], ["a", "100"]])
    lines = printed(capsys, Document([table])).splitlines()
    assert lines == ["", "  name      n", "  포켓몬    1", "  a       100"]


def test_a_step_chart_as_text_marks_where_each_count_was_first_reached(capsys):
    lines = [[(0, 0), (10, 1), (51, 2), (99, 2)], [(0, 0), (20, 1)], [(0, 0), (30, 1)]]
    chart = StepChart("", "turns", "keys", [Series("", points) for points in lines], "game")
    _, head, two, one, _, axis = printed(capsys, Document([chart])).splitlines()
    assert head.split()[:3] == ["keys", "games", "median"]
    assert two.split() == ["2", "1", "51", "|", "o"]
    assert {at: m for at, m in enumerate(one.split("|")[1]) if m != " "} == {
        10: ".",
        20: "o",
        30: ".",
    }
    assert axis.split() == ["0", "51", "turns"]
    flat = replace(chart, series=[Series("", [(0, 0), (9, 0)])])
    assert "No game has any keys." in printed(capsys, Document([flat]))


def test_an_interval_chart_as_text_puts_each_share_on_one_axis(capsys):
    shares = [Share("한", 0.5, (0.25, 0.6)), Share("all", 1, (0.9, 1)), Share("none", 0)]
    assert printed(capsys, Document([IntervalChart("Wins", shares)])).splitlines()[1:] == [
        "  Wins",
        "  한    |          ----------o----                |",
        "  all   |                                    ----o|",
        "  none  |o                                        |",
        "         0%                 50%               100%",
    ]


def test_a_block_with_nothing_to_show_leaves_no_trace(capsys):
    empty = [
        Table(["a"], []),
        LineChart("a", "x", "y", [Series("a", [(1, None)])]),
        BarChart("a", ["a"], [Bar("a", [0])], str),
        IntervalChart("a", []),
    ]
    document = replace(SHORT, blocks=[*SHORT.blocks, *empty])
    assert render_page(document) == render_page(SHORT)
    assert printed(capsys, document) == printed(capsys, SHORT)


def test_a_page_replaces_a_file_whole_and_keeps_it_private(tmp_path):
    (file := tmp_path / "page.html").write_text("old")
    file.chmod(0o600)
    with file.open() as reader:
        write_page(SHORT, file)
        assert reader.read() == "old"
    assert file.read_text("utf-8") == render_page(SHORT)
    assert (file.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (0o600, [file])


def test_a_page_is_written_through_a_link_and_into_a_pipe(tmp_path):
    (link := tmp_path / "link").symlink_to(target := tmp_path / "target")
    write_page(SHORT, link)
    assert target.read_text("utf-8") == render_page(SHORT)
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), encoding="utf-8") as reader:
        write_page(SHORT, pipe)
        assert reader.read() == render_page(SHORT)
