"""Hornet hands Cerberus its rules unchecked, to start sooner. They are checked here."""

import pytest
from cerberus import Validator

from hornet_pipeline.manifest import schema


@pytest.mark.parametrize("rules", [schema.MANIFEST, schema.CONFIG])
def test_cerberus_accepts_the_rules(rules):
    assert set(Validator(rules).schema) == set(rules)
