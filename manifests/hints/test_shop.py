from shop.labels import label
from shop.prices import with_tax
from shop.stock import is_low


def test_label():
    assert label("tea", 2) == "2 x tea"


def test_with_tax():
    assert with_tax(10.0, 0.2) == 12.0


def test_is_low():
    assert is_low(1, 2)
    assert not is_low(2, 2)
