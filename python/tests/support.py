"""What the tests of `forall` share."""

import functools
import re

import pytest
import torch

import sliceproof


def fails(kind, *patterns):
    """The test under it must raise this, with a message that has all the patterns."""

    def decorate(test):
        @functools.wraps(test)
        def check():
            with pytest.raises(kind) as failure:
                test()
            for pattern in patterns:
                assert re.search(pattern, str(failure.value))

        return check

    return decorate


def passes(*patterns):
    """The test under it must pass, with a summary that has all the patterns."""

    def decorate(test):
        @functools.wraps(test)
        def check():
            test()
            summary = sliceproof.properties.session.summaries.pop()
            for pattern in patterns:
                assert re.search(pattern, summary)

        return check

    return decorate


def floats(*shape):
    return torch.empty(shape, device="cuda", requires_grad=True)


def integers(*shape):
    return torch.empty(shape, device="cuda", dtype=torch.int32)
