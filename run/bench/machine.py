"""This machine's limits, and the yardsticks that start-up and compiling are held against."""

from pathlib import Path

from harness import BENCH, compile_with_petsc, run, time_process

EMPTY_PROGRAM = """#include <petscsys.h>
int main(int argc, char **argv) { return PetscInitialize(&argc, &argv, NULL, NULL) || PetscFinalize(); }
"""
# What hamjac sets for itself when no launcher has started it.
LONE_START = ["OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self", "OMPI_MCA_ess_singleton_isolated=1"]
KERNEL_LINES = 300


def time_empty_program(folder: Path, repeats: int) -> tuple[float, float]:
    """As Open MPI starts it, and with the shortcuts that hamjac takes."""
    source = folder / "empty.c"
    source.write_text(EMPTY_PROGRAM)
    program = compile_with_petsc(source, folder)
    return time_process(repeats, program), time_process(repeats, "env", *LONE_START, program)


def time_plain_kernel(folder: Path, repeats: int) -> float:
    """Compiling one vectorised loop of straight-line arithmetic."""
    body = [f"double x{i} = x{i - 1} * u[i + {i % 7}] + x{i // 2} / (2 + x{i // 3});" for i in range(1, KERNEL_LINES)]
    head = "void Row(int n, const double *restrict u, double *restrict f) { for (int i = 0; i < n; i++) {"
    source = folder / "kernel.c"
    source.write_text("\n".join([head, "double x0 = u[i];", *body, f"f[i] = x{KERNEL_LINES - 1}; }} }}"]))
    flags = "-O3", "-march=native", "-fno-math-errno", "-fPIC", "-shared"
    return time_process(repeats, "cc", *flags, source, "-o", folder / "kernel.so")


def measure_machine(folder: Path, repeats: int) -> None:
    run("cc", "-O3", "-march=native", BENCH / "limits.c", "-o", folder / "limits")
    operations, lanes, bandwidth = map(float, run(folder / "limits").split())
    print(f"One core: {operations:.1f} vector multiply-adds of {lanes:.0f} lanes per ns; {bandwidth:.0f} GB/s")
    print(
        "An empty PETSc program: {:.3f} s, or {:.3f} s with hamjac's start".format(*time_empty_program(folder, repeats))
    )
    print(f"Compiling a kernel of {KERNEL_LINES} lines: {time_plain_kernel(folder, repeats):.2f} s")
