"""Every public function and method documents its arguments and its result."""

import inspect
import re

import pytest

import gibbsmix as gm

NAMED = [getattr(gm, name) for name in dir(gm) if not name.startswith("_")]
OF_THE_API = [one for one in NAMED if one.__module__.startswith("gibbsmix.api")]
MEMBERS = [x for one in OF_THE_API for _, x in inspect.getmembers(one) if inspect.isclass(one)]
PUBLIC = [
    one
    for one in OF_THE_API + MEMBERS
    if inspect.isfunction(one) and one.__module__.startswith("gibbsmix.api")
    if not one.__name__.startswith("_")
]


@pytest.mark.parametrize("function", PUBLIC, ids=lambda function: function.__qualname__)
def test_arguments_and_result_are_documented(function):
    signature, text = inspect.signature(function), inspect.getdoc(function)
    documented = set(re.findall(r"^    (\w+):", text.partition("Args:")[2], re.MULTILINE))
    assert set(signature.parameters) - documented <= {"self"}
    assert signature.return_annotation is None or re.search(
        "^(Returns|Yields):", text, re.MULTILINE
    )
