"""Calls cost the same at any depth."""

import resource

from varsmith.language.frames import with_room_for_calls


def call_often(depth):
    if depth:
        return call_often(depth - 1)
    return [(lambda: None)() for _ in range(2000)]


def test_no_depth_maps_memory_for_each_call():
    @with_room_for_calls
    def page_faults():
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        for depth in range(600):
            call_often(depth)
        return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

    assert page_faults() < 2000
