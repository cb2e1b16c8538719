"""Where providers report lineage, metrics and links. Nothing reads them, as in an Airflow with no such backend."""

from typing import Any


def _discard(*_: Any, **__: Any) -> None:
    pass


class NoOpCollector:
    # common.compat looks for each of these, and patches a collector that lacks one.
    add_input_asset = add_output_asset = add_input_dataset = add_output_dataset = create_asset = add_extra = _discard
    collected_assets = _extra = ()
    has_collected = False


class _Timer:
    start = stop = __exit__ = _discard

    def __enter__(self) -> _Timer:
        return self


class Stats:
    incr = decr = gauge = timing = staticmethod(_discard)

    @staticmethod
    def timer(*_: Any, **__: Any) -> _Timer:
        return _Timer()


class BaseOperatorLink:
    """A button on a task's page in Airflow. What a provider pushes for one is an ordinary XCom."""

    @property
    def xcom_key(self) -> str:
        return f"_link_{type(self).__name__}"
