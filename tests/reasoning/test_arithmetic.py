from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thoughtline.reasoning import live


def wrong_sums(text):
    return live.check(text, 1, b"")[0]


@pytest.mark.parametrize(
    ("text", "right_value"),
    [
        ("17 * 3 = 54", "51"),
        ("So 2+2=5.", "4"),
        ("So 2 + 2 = 5!", "4"),
        ("That makes 17 x 3 = **54** in all.", "51"),
        ("17 × 23 = 381", "391"),
        ("144 ÷ 12 = 14", "12"),
        ("50 − 8 = 44", "42"),
        (r"$17 \times 3 = 54$", "51"),
        (r"So \(\frac{3}{4} \times 20 = 16\).", "15"),
        ("- 12 + 30 = 52", "42"),
        ("Step 2: 3 * 4 = 14", "12"),
        ("total = 12 * 12 = 154", "144"),
        ("12 * 12\n  = 154", "144"),
        ("2 + 3 * 4 = 20", "14"),
        ("3(4 + 5) = 17", "27"),
        ("2^10 = 1000", "1024"),
        ("2**10 = 1000", "1024"),
        ("12² = 124", "144"),
        ("7 - -7 * 4 = 7 - 28", "35"),
        ("15% of 80 = 14", "12"),
        ("15% of $80 is $14.", "$12"),
        ("20 percent of 50 equals 15", "10"),
        ("200 * 15% = 35", "30"),
        ("45 / 60 = 80%", "75%"),
        ("$1,200 + $350 = $1,650", "$1550"),
        ("$19.99 * 3 = $58.97", "$59.97"),
        ("€40 * 12 = €460", "€480"),
        ("$40/month * 12 months = $460", "$480"),
        ("1,000,000 / 250 = 400", "4000"),
        ("1/2 + 1/3 = 2/5", "about 0.833333"),
        ("1 1/2 + 2 1/2 = 5", "4"),
        ("¾ * 20 = 16", "15"),
        ("3/4 of 20 is 16", "15"),
        ("10 / 3 = 3.5", "about 3.3333"),
        ("1000 / 7 ≈ 180", "about 142.8571"),
        ("0.1 + 0.2 = 0.4", "0.3"),
        ("3 servers * 16 GB = 64 GB", "48"),
        ("4 nodes * 8 cores = 36 cores", "32"),
        ("12 apples + 7 apples = 21 apples", "19"),
        ("120 unit tests + 80 integration tests = 210 tests", "200"),
        ("2 hours + 30 minutes = 160 minutes", "150"),
        ("500 requests/s * 2 KB = 10 MB/s", "1 MB/s"),
        ("10k * 30 = 3M", "0.3"),
        ("60 mph * 2.5 hours = 120 miles", "150"),
        ("800 / 200 = 3x faster", "4"),
        ("6 times 7 is 48", "42"),
        ("17 * 3 is 54, so we order 54.", "51"),
        ("100 divided by 8 equals 14", "12.5"),
        ("3 (laptops) * 900 (each) = 2,600", "2700"),
        ("Das macht 1,5 + 2,5 = 5 Sekunden.", "4"),
        ("The drop takes 9.8 m/s^2 * 4 s = 49.2 m/s.", "39.2 m/s"),
        ("3 m^2 * 4 = 14 m^2", "12 m^2"),
        ("(3 m)^2 * 2 = 12 m^2", "18"),
        ("10k + 5k = 20k", "15k"),
        ("20 / 4 = 6 points each", "5"),
        ("18/20 = 80%", "90%"),
        ("792,000 * 1,150 B = 711 MB + 330 MB = 1,041 MB.", "910.8"),
        *((f"The total, {word} 12 * 12 = 124.", "144") for word in ("i.e.", "e.g.", "vs.", "approx.", "i.e.,", "cf.")),
        ("总共是3+4=8个。", "7"),
        ("Итого 12 * 12 = 154 рубля.", "144"),
    ],
)
def test_a_wrong_sum_is_quoted_with_its_right_value(text, right_value):
    (finding,) = wrong_sums(text)
    assert (finding.kind, finding.step) == ("arithmetic", 1)
    assert finding.quote in text
    assert f" is {right_value}" in finding.message


RIGHT = """
    17 * 3 = 51
    10 / 3 = 3.33, and 2 / 3 = 0.66, and 2 / 3 = 67%
    100 / 30 = 4 buses
    17 / 5 = 3 remainder 2
    86,400 * 365 ≈ 30 million
    86400 * 365 = 31.5M
    1234 * 5678 is about 7,000,000
    47 * 21 = 1000, rounded to the nearest hundred
    0.1 + 0.2 = 0.30000000000000004
    10 / 3 + 1 = 3.33 + 1
    $80 - 25% = $60
    $100 + 8% tax = $108
    12 / 20 * 100 = 60%
    120 / 100 = 20% more
    50 - 80 = 30 short
    3 * 4 = 12 + 5 = 17
    6 / 1/2 = 12
    90 + 30 = 2 hours
    2 hours * 3 = 360
    100 + 100 = 3 hours and 20 minutes
    1 hour 30 minutes + 45 minutes = 135 minutes
    1024 * 1024 * 4 = 4 MB
    1M rows * 1 KB = 1 GB
    512 MB * 4 = 2 GB
    100 rps * 1 hour = 360,000 requests
    100 Mbps / 8 = 12.5 MB/s
    75 cents * 4 = $3
    2 dozen + 3 = 27
    2 boxes + 3 boxes = 60 eggs
    2 adults + 3 children = $50
    4 boxes of 3 + 2 = 14
    Half of 10 + 2 = 7
    The square root of 9 + 16 = 5
    5 squared + 1 = 26
    1.500 * 2 = 3000 Euro
    2 Stunden * 3 = 360 Minuten
    1 000 + 2 000 = 3 000
    The drop takes 9.8 m/s^2 * 4 s = 39.2 m/s.
    0.5 x 9.8 m/s**2 x (2.0 s)^2 = 19.6 m and 2 m s^{-2} * 3 s = 6 m s^{-1}
    1 / 0.25 s^-1 = 4 s
    200 cm * 100 cm = 2 m^2
    0.6 m / 2.4 x 10^8 = 2.5 x 10^-9 s
    0.003038 mol x 35.45 g/mol = 0.1078 g
    792,000 * 1,150 B = 911 MB + 330 MB = 1,241 MB.
    10 / 3 = 3.3 * 2 = 6.6 and 90 s * 2 = 3 min + 2 min = 5 min
    3万 + 5000 = 35000
    3 ft. + 4 ft. = 7 ft.
    1e3 * 2 = 2000
    2^64 = 1.8 x 10^19
    64 * 1024 = 64k entries
    2 devs × 5 days = 80 hours
    0.33 * 300 = 100
    $0.20 per 1M requests * 50M = $10
"""
NOT_SUMS = """
    x = 5, i = i + 1, retries=3 and total = 3 * 4
    x + 3 + 4 = 10
    3x + 4 = 28 and 2m + 3 = 11 and 5 x - 3 = 7
    Solve 12 - 3k = 4 + 1k.
    5h - 2 = 3h + 4 and 2m + 3 = 11m and 7 + 2d = 3d and 4(2s - 1) = 12s and 1500 + 2b = 4000
    Style: 20/20 = 0 points lost, and tests: 7/10 = 3 failing.
    0.6 * 3.00x108 = 180,000,000
    2 * 10/count = 4
    f(2 + 3) = 25 and a[2 + 3] = 6
    assert 2 + 2 == 5
    2 + 2 != 5 and 2 + 2 <= 5
    The fixture has `2 + 2 = 5` in it.
    17 % 5 + 1 = 3 and 7 // 2 + 1 = 4
    7 + 8 = 3 (mod 12)
    1 + 1 = 10 in binary
    255 + 1 = 0, as the counter overflows
    0x10 + 1 = 17
    Upgrade 1.2.3 + 1 = 1.2.4
    2024-01-15 + 30 = 2024-02-14
    12/25/2024 = 360
    10:30 + 45 = 11:15
    11 am + 3 = 2 pm
    10.0.0.0/24 = 256 addresses
    Steps 1 + 2 = 40 minutes
    3-5 days * 2 = 6-10 days
    Scores of 90-100 = 4 points
    Plan 2 = 3 * 4
    Split 70/30 = 700 rows for training
    6 ^ 3 = 5 with the bitwise operator
    24/7 is 3 shifts
    A 2 x 4 is $5
    2 + 2 is 1 more than 3
    Is 17 * 3 = 54?
    I wrote 17 * 3 = 54, which was wrong.
    The slogan "2 + 2 = 5" comes from a novel.
    9**9**9 = 1
"""


@pytest.mark.parametrize("text", [line.strip() for line in (RIGHT + NOT_SUMS).splitlines() if line.strip()])
def test_right_sums_and_things_that_are_not_sums_are_left_alone(text):
    assert wrong_sums(text) == []


def test_fenced_code_is_skipped_and_the_prose_after_it_is_read():
    (finding,) = wrong_sums("```\n2 + 2 = 5\n```\nSo 3 + 3 = 7.")
    assert finding.quote == "3 + 3 = 7"


def test_a_stated_quotient_of_zero_is_reported():
    assert "divides by zero" in wrong_sums("5 / 0 = 0")[0].message


def test_one_thought_gets_few_and_short_findings():
    findings = wrong_sums(f"{'1 + ' * 60}1 = 5. " * 1000)
    assert len(findings) == live.MAX_SUMS
    assert all(len(finding.quote) + len(finding.message) < 400 for finding in findings)


def combine(parts):
    (left, a), operator, (right, b) = parts
    return f"({left} {operator} {right})", {"+": a + b, "-": a - b, "*": a * b}[operator]


whole_numbers = st.integers(-99, 99).map(lambda number: (str(number), Fraction(number)))
terms = st.recursive(
    whole_numbers, lambda inner: st.tuples(inner, st.sampled_from("+-*"), inner).map(combine), max_leaves=6
)


@given(st.tuples(terms, st.sampled_from("+-*"), terms).map(combine), st.integers(-3, 3))
def test_a_sum_of_whole_numbers_is_reported_exactly_when_it_is_wrong(expression, error):
    text, value = expression
    assert bool(wrong_sums(f"So {text} = {value + error}.")) == bool(error)


PIECES = [
    *"0123456789+-*/^=()[]%$€.,:x≈½²e\\ ",
    " ",
    " = ",
    "0",
    " of ",
    " is ",
    " hours",
    " per ",
    "k",
    "1 1/2",
    "٣",
    "A",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_jumble_is_read_without_failing(text):
    assert all(finding.quote in text for finding in wrong_sums(text))
