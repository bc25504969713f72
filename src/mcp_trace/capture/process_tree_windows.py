"""A process and its descendants on Windows: a job object, which ends them when it closes."""

import ctypes
import signal
import sys

assert sys.platform == "win32"

_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000
_SET_QUOTA_AND_TERMINATE = 0x0100 | 0x0001


class _BasicLimits(ctypes.Structure):
    _fields_ = (
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", ctypes.c_uint32),
        ("working_set_sizes", ctypes.c_size_t * 2),
        ("active_process_limit", ctypes.c_uint32),
        ("affinity", ctypes.c_size_t),
        ("priority_and_scheduling", ctypes.c_uint32 * 2),
    )


class _ExtendedLimits(ctypes.Structure):
    _fields_ = (
        ("basic", _BasicLimits),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory_limits_and_peaks", ctypes.c_size_t * 4),
    )


_kernel = ctypes.WinDLL("kernel32")
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = ctypes.c_void_p


class ProcessTree:
    before_exec = None

    def __init__(self) -> None:
        self._job = ctypes.c_void_p(_kernel.CreateJobObjectW(None, None))
        limits = _ExtendedLimits(_BasicLimits(flags=_KILL_ON_JOB_CLOSE))
        _kernel.SetInformationJobObject(
            self._job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
        )

    def adopt(self, leader: int) -> None:
        process = ctypes.c_void_p(_kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, leader))
        _kernel.AssignProcessToJobObject(self._job, process)
        _kernel.CloseHandle(process)

    def send_signal(self, number: int) -> None:
        # The console gives Ctrl-C and Ctrl-Break to the command itself.
        if number not in (signal.SIGINT, signal.SIGBREAK):
            self.kill()

    def kill(self) -> None:
        _kernel.TerminateJobObject(self._job, 1)
