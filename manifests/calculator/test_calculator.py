import unittest

from calculator import double


class DoubleTest(unittest.TestCase):
    def test_returns_an_integer(self):
        self.assertIsInstance(double(2), int)

    def test_zero(self):
        self.assertEqual(double(0), 0)
