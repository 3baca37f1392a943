"""Files as people save them give the clean file's rows, or a message that names the cause."""

import io
import zipfile
from datetime import date, datetime

import pytest
import xlsxwriter

from goldengit.model.errors import BadInput

CLEAN = [{"input": "Preis?", "reference": "3,50"}, {"input": "Łódź 返品できますか"}]


@pytest.mark.parametrize(
    "content",
    [
        '\ufeff"input",reference\nPreis?,"3,50"\nŁódź 返品できますか,\n',
        "input;reference\r\nPreis?;3,50\r\nŁódź 返品できますか\r\n",
        "input\treference\rPreis?\t3,50\rŁódź 返品できますか",
        "sep=|\ninput|reference\nPreis?|3,50\nŁódź 返品できますか|",
        'Our set, March\n\n"# a, b"\n# question,answer\n'
        "Question;Expected response \n;\nPreis?;3,50\nŁódź 返品できますか",
        'Prompt,\nuserMessage, groundTruth\n Preis? , "3,50"\n# part two\n'
        "userMessage,groundTruth\nŁódź 返品できますか",
        "```csv\ninput;reference\nPreis?;3,50\nŁódź 返品できますか\n```\n",
        "input;reference\nPreis?;3,50;\nŁódź 返品できますか;;\n",
        "input\treference\r\nPreis?\t3,50\r\nŁódź 返品できますか\r\n".encode("utf-16"),
    ],
)
@pytest.mark.parametrize("name", ["set.csv", "set.txt", "piped"])
def test_a_table_reads_the_same_however_it_was_saved(fields_of, content, name):
    assert fields_of(content, name) == CLEAN


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        (".jsonl", '{"input": "Preis?", "reference": "3,50"}\r\n\r\n{"input": "Łódź 返品できますか"}'),
        (
            ".json",
            '[{"input": "Preis?", "reference": "3,50"}, {"input": "Łódź 返品できますか", "reference": null}]',
        ),
        (".json", '{"input": "Preis?",\n "reference": "3,50"}{"input": "Łódź 返品できますか"}'),
        (
            ".json",
            '{"by": [{"a": 1}], "rows": [{"query": "Preis?", "truth": "3,50"},'
            ' {"query": "Łódź 返品できますか"}]}',
        ),
        (".yaml", "# ours\nitems:\n- input: Preis?\n  reference: 3,50\n- input: Łódź 返品できますか\n"),
    ],
)
def test_documents_read_alike_with_a_byte_order_mark_and_without_a_name(fields_of, suffix, content):
    assert fields_of("\ufeff" + content, "set" + suffix) == fields_of(content, "piped") == CLEAN


def test_cells_stay_as_typed(fields_of):
    typed = ["00420", "12.50", "N/A", "2027-03-05", 'Order a 27" screen', "#1 seller?", "[1]", "=1+1"]
    assert [row["input"] for row in fields_of("input,reference\n" + "\n".join(typed))] == typed
    assert fields_of('input,reference\n"Order a 27"" screen, please","one\ntwo"\n# of days?,30') == [
        {"input": 'Order a 27" screen, please', "reference": "one\ntwo"},
        {"input": "# of days?", "reference": "30"},
    ]


def test_a_column_of_row_numbers_is_no_comment(fields_of):
    assert fields_of("#,Question\n1,Why?") == [{"input": "Why?", "metadata": {"#": "1"}}]


def test_json_keeps_a_line_separator_and_the_spelling_of_numbers(fields_of):
    assert fields_of('{"input": "a\u2028b", "answer": 12.50, "n": 1.5, "id": 7}\n', "set.jsonl") == [
        {"input": "a\u2028b", "reference": "12.50", "id": "7", "metadata": {"n": 1.5}}
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "input,reference\na,b\nc,d,e", "a.csv:3: 3 cells under 2 headers"),
        ("a.csv", "input,reference\na,b\nWell, why?,", "a.csv:3: 3 cells under 2 headers"),
        ("a.csv", "question\nWhy?\nHow?,Slowly", "a.csv:3: 2 cells under 1 header"),
        ("a.csv", 'input,reference\na,"open\nb,c\nd,"e"\n', "a.csv:2: a cell opens with a quote"),
        ("a.csv", "input,reference,input\na,b,c", "a.csv:1: 2 columns are named `input`"),
        ("a.csv", "Text,Kind\nHello,question\nBye,greeting", "no column for the input"),
        ("a.csv", "input\nOK\nPrécis".encode("cp1252"), "(?s)a.csv:3: not utf-8 text.*--encoding"),
        ("a.csv", "", "no header"),
        ("a.csv", "input\n", "no rows"),
        ("a.csv", "input,reference\n,b", "a.csv:2: `input` is missing"),
        ("a.jsonl", '{"input": "a"}\n{"input": "b", "input": "c"}', "a.jsonl:2: `input` is given twice"),
        ("a.jsonl", '{"input": "a"\n{"input": "b"}\n{"input": x}', "(?s)a.jsonl:1: .*a.jsonl:3: "),
        ("a.json", '[{"input": "a"},\n{"input": NaN}]', "a.json:2: NaN is not JSON"),
        ("a.json", '[{"input": "a"},\n"b"]', "a.json:2: not a row"),
        ("a.json", '[{"input": "\\ud83d"}]', "not valid Unicode"),
        ("a.json", '{"input": ' + "[" * 60 + "]" * 60 + "}", "nested"),
        ("a.json", '{"input": ' + "[" * 600 + "]" * 600 + "}", "nested"),
        ("a.json", '{"vars": {"a": ' + "[" * 600 + "]" * 600 + "}}", "nested"),
        ("a.json", "[" * 100_000, "nested"),
        ("a.json", '{"train": [{"input": "a"}], "test": [{"input": "b"}]}', "(?s)train, test.*--part"),
        ("a.yaml", "- input: a\n- input: b\n  input: c", "a.yaml:3: `input` is given twice"),
        ("a.yaml", "- input: a\n  must_includ: [b]", "`must_includ` meant as `must_include`"),
        ("a.csv", "question,prompt\na,b", "which column is the input"),
        ("a.csv", "input,created\na,01/02/2026", "a.csv:2: .* could be several days"),
        ("a.csv", "input,created\na,March 2026", "could be several days"),
        ("a.csv", "input,held out\na,maybe", "a.csv:2: `held_out` must be true or false"),
        ("a.csv", "id,input\nA,a\na,b", "a.csv:3: the id a is on line 2 too"),
        ("a.xlsx", "input\na", "not a readable workbook"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_could_be_misread_is_refused(fields_of, name, content, message):
    with pytest.raises(BadInput, match=message):
        fields_of(content, name)


def test_another_encoding_is_read_when_named(fields_of):
    assert fields_of("input\nPrécis".encode("cp1252"), encoding="cp1252") == [{"input": "Précis"}]


@pytest.mark.parametrize(
    "day",
    [
        "13/02/2026",
        "2/13/2026",
        "13.2.2026",
        "Feb 13, 2026",
        "2026/2/13",
        "2026-02-13T10:00Z",
        "2026年2月13日",
    ],
)
def test_a_date_may_be_spelled_any_unambiguous_way(fields_of, day):
    assert fields_of(f"input;created\na;{day}")[0]["created"] == "2026-02-13"


def test_usual_names_need_no_map_and_namesakes_go_to_metadata(fields_of):
    [row] = fields_of(
        "caseId;Query;Category;Risk;Source;expected behavior;forbidden_tool_calls;must include;Expected\n"
        'HumanEval/0;Why?;plans;High;https://example.com;Explains;refund, delete;"Basic | Pro\nVAT";Because'
    )
    assert row.pop("id").startswith("HumanEval-0-")
    assert row == {
        "input": "Why?",
        "slice": "plans",
        "risk": "high",
        "rubric": "Explains",
        "must_not_call": ["refund", "delete"],
        "must_include": ["Basic | Pro", "VAT"],
        "reference": "Because",
        "metadata": {"Source": "https://example.com", "original_id": "HumanEval/0"},
    }


def test_map_reaches_into_nested_rows_and_settles_questions(fields_of):
    content = '{"task": {"asks": ["Why?"], "n": 1}, "answer": "a", "truth": "b", "must_includ": "c"}'
    mapping = {"input": "task.asks.0", "reference": "Truth", "metadata.other": "must_includ"}
    [row] = fields_of(content, "set.jsonl", mapping=mapping)
    assert (row["input"], row["reference"]) == ("Why?", "b")
    assert row["metadata"] == {"task": {"asks": ["Why?"], "n": 1}, "answer": "a", "other": "c"}
    with pytest.raises(BadInput, match=r"no row .* has a value at `task\.ask`"):
        fields_of(content, "set.jsonl", mapping={"input": "task.ask"})


def workbook(**sheets):
    """A cell is a value, or a value and its number format."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, cells in enumerate(rows):
                for index, cell in enumerate(cells):
                    value, style = cell if isinstance(cell, tuple) else (cell, "General")
                    if str(value).startswith("="):
                        sheet.write_formula(number, index, value, None, style)
                    else:
                        sheet.write(number, index, value, book.add_format({"num_format": style}))
    return file.getvalue()


def test_a_workbook_reads_as_its_cells_show(fields_of):
    shown = {
        "00420": (420, "00000"),
        "12.50": (12.5, "0.00"),
        "0.456": (0.456, "0.0"),
        "70%": (0.7, "0%"),
        "$1,840.00": (1840, '"$"#,##0.00'),
        "30": 30,
        "0.3": 0.1 + 0.2,
        "TRUE": True,
        "2027-03-05": (date(2027, 3, 5), "d/m/yy"),
        "2027-03-05 12:30:00": (datetime(2027, 3, 5, 12, 30), "d/m/yy h:mm"),
        "2": ("=1+1", 2),
    }
    rows = [["Our set"], [], ["", "Question"], *(["", cell] for cell in shown.values())]
    content = workbook(Notes=[["Read me"]], Set=rows)
    assert [row["input"] for row in fields_of(content, "set.xlsx")] == list(shown)


def test_one_of_several_sheets_is_never_guessed(fields_of):
    content = workbook(Old=[["input"], ["a"]], New=[["input"], ["b"]])
    with pytest.raises(BadInput, match="several sheets: Old, New"):
        fields_of(content, "set.xlsx")
    assert fields_of(content, "set.xlsx", part="New") == [{"input": "b"}]


def test_a_formula_without_a_result_is_not_an_empty_cell(fields_of):
    with pytest.raises(BadInput, match="B2 is a formula without a result"):
        fields_of(workbook(Set=[["input", "answer"], ["a", ("=1+1", "")]]), "set.xlsx")


def test_a_zip_bomb_is_refused_unopened(fields_of):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 20_000_000)
    with pytest.raises(BadInput, match="unpacks to 20 MB"):
        fields_of(file.getvalue(), "set.xlsx")


@pytest.mark.parametrize(
    ("column", "days"),
    [
        ("03/04/2026 25/04/2026", ["2026-04-03", "2026-04-25"]),
        ("4/25/2026 3/4/2026 2026-01-02", ["2026-04-25", "2026-03-04", "2026-01-02"]),
        ("03.04.2026 4/25/2026", None),
        ("03/04/2026 25/04/2026 04/25/2026", None),
        ("03/04/26 25/04/26", None),
    ],
)
def test_a_column_of_dates_is_read_as_a_whole(fields_of, column, days):
    content = "input,created\n" + "\n".join(f"a,{cell}" for cell in column.split())
    if days:
        assert [row["created"] for row in fields_of(content)] == days
    else:
        with pytest.raises(BadInput, match=r"csv:2: .* could be several days"):
            fields_of(content)


def test_a_spreadsheets_error_is_refused_by_name_and_the_same_text_is_not(fields_of):
    rows = [["input", "answer"], ["a", ("=1/0", "#DIV/0!")], ["b", "#N/A"], [("=Z9", "#REF!"), "c"]]
    with pytest.raises(BadInput, match=r"(?s)B2 holds the error #DIV/0!.*A4 holds the error #REF!.*2 rows"):
        fields_of(workbook(Set=rows), "set.xlsx")
    assert fields_of(workbook(Set=[rows[0], rows[2]]), "set.xlsx") == [{"input": "b", "reference": "#N/A"}]
    with pytest.raises(BadInput, match=r"csv:3: `Answer` holds the spreadsheet error #VALUE!"):
        fields_of("input,Answer,team\na,b,#N/A\nc,#VALUE!,red")


def test_map_reaches_keys_that_hold_dots(fields_of):
    content = '{"span": {"in.text": "Why?", "in": {"kind": 1}, "out.all": [{"a.b": "So"}]}}'
    mapping = {"input": "span.in.text", "reference": "span.out.all.0.a.b"}
    [row] = fields_of(content, "set.jsonl", mapping=mapping)
    assert (row["input"], row["reference"], row["metadata"]["span"]["in"]) == ("Why?", "So", {"kind": 1})


@pytest.mark.parametrize(
    ("cell", "entries"),
    [
        ("['x.pdf' \"it's\"\n 'z']", ["x.pdf", "it's", "z"]),
        (r"['a\\b', 'c\'d']", ["a\\b", "c'd"]),
        ("array(['x', 'y'], dtype=object)", ["x", "y"]),
        ("('x',)", ["x"]),
        ("[ 7 12]", ["7", "12"]),
        ("['it''s']", ["it's"]),
    ],
)
def test_a_list_that_python_printed_has_its_entries(fields_of, cell, entries):
    quoted = cell.replace('"', '""')
    assert fields_of(f'input,expected_sources\na,"{quoted}"')[0]["expected_sources"] == entries


def test_yaml_aliases_are_written_out_within_a_limit(fields_of):
    rows = fields_of(
        "- &first {input: a, tags: &t [x]}\n- {<<: *first, input: b, must_include: *t}", "a.yaml"
    )
    assert rows[1] == {"input": "b", "tags": ["x"], "must_include": ["x"]}
    bomb = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
    for content, message in ((bomb, "stand for too much"), ("- input: &more text", "never used")):
        with pytest.raises(BadInput, match=message):
            fields_of(content, "a.yaml")
