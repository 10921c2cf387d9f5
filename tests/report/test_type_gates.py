"""Types and fields are compared and gated by their names."""
import pytest
from nightly_inputs import compare, gates_option, judge, night, results

ACCESSES = dict(price=(100, 2000), owner=(100, 2000))


def orders(name, accesses, has_types=True):
    """Each field of `order` is read by one function. They lie in the order in which they are given."""
    image = dict(image=f"build-{name}")
    extra = [("data_access", dict(image, address=0x1000 + 4 * index, type="order", field=field, offset=8 * index,
                                  layout=len(name), choices=1, size=8)) for index, field in enumerate(accesses)]
    return night(name, misses={f"read_{field}": counts for field, counts in accesses.items()},
                 extra=[("spe_cpu", dict(period=1000, samples=4000)), *(extra if has_types else [])])


REORDERED = dict(owner=(100, 2000), price=(600, 2000))


@pytest.mark.parametrize("metric", ["l1d_misses", "l1d_miss_rate", "load_latency"])
def test_a_field_is_followed_through_a_change_of_layout(tmp_path, metric):
    names = [dict(type="order"), dict(field="order.price"), dict(field="price"), dict(type="ord*", field="pr*"),
             dict(type="order", field="owner"), dict(type="other", field="price")]
    summary = compare(tmp_path, orders("a", ACCESSES), orders("bb", REORDERED),
                      *gates_option(tmp_path, *[dict(name, metric=metric, max_increase_percent=20) for name in names]), expect=3)
    assert results(summary) == ["fail"] * 4 + ["pass", "inconclusive"]
    changes = {change["name"]: (change["before"], change["after"]) for change in summary["comparison"]["changes"]
               if change["metric"] == "l1d_misses" and change["level"] in ("type", "field")}
    assert changes == {"order": (200000, 700000), "order.price": (100000, 600000)}


def test_a_field_that_starts_to_miss_is_no_new_code(tmp_path):
    compare(tmp_path, orders("a", dict(owner=(100, 2000))), orders("b", REORDERED),
            *gates_option(tmp_path, dict(metric="l1d_misses", field="*", max_increase=100000)), expect=3)


def test_a_baseline_without_types_shows_no_change_in_them(tmp_path):
    summary = compare(tmp_path, orders("a", ACCESSES, has_types=False), orders("b", ACCESSES),
                      *gates_option(tmp_path, dict(metric="l1d_misses", type="*", max_increase=0)))
    assert summary["comparison"]["real"] == 0


def test_a_field_has_a_trend(tmp_path):
    for number in range(6):
        summary = judge(orders(str(number), ACCESSES if number < 3 else REORDERED), tmp_path / "out", "--history", tmp_path / "history")
    assert ("field", "order.price", "l1d_misses", 4) in {
        (step["level"], step.get("name"), step["metric"], step["night"]) for step in summary["history"]["level_changes"]}
