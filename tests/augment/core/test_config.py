"""Classes that no import reaches are still rebuilt from their configs."""

import pytest

from ablate.augment import Compose, Gain, Noise, from_config
from ablate.errors import InputError


class Outer:
    class Inner(Gain):
        pass


def in_a_function(base=Gain):
    class Local(base):
        pass

    return Local


def in_a_module_off_the_path():
    namespace = {"__name__": "nowhere.at_all", "Gain": Gain}
    exec("class Loose(Gain): pass", namespace)
    return namespace["Loose"]


@pytest.mark.parametrize("define", [lambda: Outer.Inner, in_a_function, in_a_module_off_the_path])
def test_a_class_of_this_process_is_rebuilt(define):
    cls = define()
    (rebuilt,) = from_config(Compose([cls(gain_db=2)]).to_config()).transforms
    assert (type(rebuilt), rebuilt.gain_db) == (cls, 2)


def test_the_newest_definition_wins_whatever_its_base():
    defined = []
    for base in (Gain, Noise, Gain):
        defined.append(in_a_function(base))
        assert type(from_config({"_target_": defined[0]().to_config()["_target_"]})) is defined[-1]


def test_a_class_of_the_same_name_in_another_module_is_not_taken():
    kept = in_a_module_off_the_path()
    with pytest.raises(InputError, match=r"cannot import the transform elsewhere\.Loose"):
        from_config({"_target_": f"elsewhere.{kept.__name__}"})


def test_a_class_that_lost_its_scopes_on_the_way_to_a_worker_is_rebuilt():
    arrived = type("Sent", (Gain,), {"__module__": "__main__"})  # as cloudpickle makes it
    assert type(from_config({"_target_": "__main__.make.<locals>.Sent"})) is arrived
