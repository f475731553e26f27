"""The sessions in docs/python.md print what they say, and every function is described."""

import doctest
import re
from pathlib import Path

import pytest
import warpfold as wf

PAGE = (Path(__file__).parents[3] / "docs/python.md").read_text()
BLOCKS = re.findall(r"^```pycon\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("number", range(len(BLOCKS)))
def test_block(number):
    for module in re.findall(r">>> import (\w+)", BLOCKS[number]):
        pytest.importorskip(module)
    session = doctest.DocTestParser().get_doctest(BLOCKS[number], {}, "block", None, 0)
    failed, attempted = doctest.DocTestRunner().run(session)
    assert attempted and not failed


def test_every_function_is_described():
    assert BLOCKS
    for name in wf.__all__:
        assert getattr(wf, name).__doc__
        assert re.search(rf"`(wf\.)?{name}\b", PAGE), name
