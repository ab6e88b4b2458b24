"""What holds for the source as a whole."""

import ast
import doctest
import inspect
from pathlib import Path

import pytest

import unseen
from unseen.partitioning.spec import SplitOptions

SOURCE = Path(unseen.__file__).parent
PUBLIC = {name: getattr(unseen, name) for name in unseen.__all__}
PUBLIC |= {
    name: getattr(unseen.Study, name) for name in ("select", "evaluate", "predict", "report")
}


@pytest.mark.parametrize("public", PUBLIC.values(), ids=PUBLIC)
def test_help_gives_every_parameter_and_an_example_that_runs(public):
    text = inspect.getdoc(public)
    names = (
        [] if public in (unseen.Study, unseen.SealError) else inspect.signature(public).parameters
    )
    names = {*names, *(SplitOptions.__annotations__ if public is unseen.split else ())}
    described = {
        name.strip(" *")
        for line in text.splitlines()
        if not line.startswith(" ")
        for name in line.partition(" : ")[0].split(",")
    }
    assert names - {"self", "options", "reading"} <= described
    example = doctest.DocTestParser().get_doctest(text, {}, public.__name__, None, None)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_no_two_files_import_each_other():
    def imports(file):
        nodes = ast.walk(ast.parse(file.read_text("utf-8")))
        return {node.module for node in nodes if isinstance(node, ast.ImportFrom)}

    graph = {
        ".".join(file.relative_to(SOURCE.parent).with_suffix("").parts): imports(file)
        for file in SOURCE.rglob("*.py")
    }
    assert len(graph) > 100
    assert [(a, b) for a in graph for b in graph[a] if a in graph.get(b, ())] == []


def test_errors_name_keywords_in_python_and_flags_in_the_command(houses, cli):
    assert "--folds cannot be 1" in cli("split houses.csv --folds 1", status=2).err
    with pytest.raises(unseen.UnseenError, match="`folds` cannot be 1"):
        unseen.split(houses, folds=1)
    error = unseen.UnseenError("code", 'no "--a-b". Give --date-order dmy, --resplit or --jobs 1.')
    assert error.message == 'no "--a-b". Give date_order="dmy", resplit=True or jobs=1.'
