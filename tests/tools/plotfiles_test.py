"""Opens what `hetra amr` writes with other people's readers: yt and Pillow."""
import importlib.util
import json
import os
import pathlib
import subprocess
import sys
import tempfile
import unittest

SKIPPED = 77
INPUTS = pathlib.Path(__file__).parents[2] / "examples" / "vortex.inputs"


class Files(unittest.TestCase):
    def run_amr(self, *words, launcher=()):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        command = [*launcher, os.environ["HETRA_TEST_COMMAND"], "amr", INPUTS, "--devices", "cpu",
                   "--json", "max_step=8", "amr.v=0", *words]
        return pathlib.Path(folder.name), json.loads(
            subprocess.check_output(command, cwd=folder.name))

    def check_plotfile(self, *words, launcher=()):
        import yt
        yt.set_log_level("error")
        folder, report = self.run_amr("amr.plot_int=100", *words, launcher=launcher)
        data = yt.load(str(folder / "plt00008"))
        self.assertEqual(data.dimensionality, report["dimensions"])
        self.assertEqual(float(data.current_time), report["time"])
        self.assertEqual(data.index.num_grids, sum(level["grids"] for level in report["levels"]))
        cells = data.all_data()
        phi, volume = cells["boxlib", "phi"].d, cells["index", "cell_volume"].d
        self.assertAlmostEqual((phi * volume).sum() / report["mass"], 1, places=12)
        excess = (phi - 1) * volume
        for axis in "xy":
            centroid = (excess * cells["index", axis].d).sum() / excess.sum()
            self.assertAlmostEqual(centroid, report["centroid_" + axis], places=9)

    def test_three_dimensions(self):
        self.check_plotfile()

    def test_two_dimensions(self):
        self.check_plotfile("--dim", "2", "geometry.prob_lo=-1 0", "amr.n_cell=128 64")

    @unittest.skipUnless(os.environ.get("TEST_MPIEXEC"), "there is no MPI")
    def test_a_part_from_each_rank(self):
        self.check_plotfile("--dim", "2", launcher=(os.environ["TEST_MPIEXEC"], "-n", "3"))

    def test_mixed_ratios(self):
        self.check_plotfile("--dim", "2", "amr.ref_ratio=4 2")
        self.check_plotfile("--dim", "2", "amr.ref_ratio=3")

    def test_derived_fields(self):
        import yt
        yt.set_log_level("error")
        folder, report = self.run_amr("--dim", "2", "prob.type=wave", "prob.x_velocity=2",
                                      "prob.pressure=3", "amr.plot_int=100")
        cells = yt.load(str(folder / "plt00008")).all_data()
        mass = (cells["boxlib", "density"].d * cells["index", "cell_volume"].d).sum()
        self.assertAlmostEqual(mass, report["mass"], places=12)
        self.assertLess(abs(cells["boxlib", "pressure"].d - 3).max(), 1e-10)
        self.assertLess(abs(cells["boxlib", "x_velocity"].d - 2).max(), 1e-10)

    def test_one_level(self):
        self.check_plotfile("amr.max_level=0")

    def test_picture(self):
        from PIL import Image
        folder, _ = self.run_amr("max_step=0", "--png", "slice.png")
        with Image.open(folder / "slice.png") as picture:
            self.assertEqual(picture.size, (1024, 1024))
            # The peak is at (0.5, 0.75), and a grid's edge at x = 0.25.
            self.assertGreater(sum(picture.getpixel((516, 252))), 500)
            self.assertLess(sum(picture.getpixel((516, 772))), 150)
            self.assertNotEqual(picture.getpixel((256, 900)), picture.getpixel((260, 900)))


if __name__ == "__main__":
    if not importlib.util.find_spec("yt"):
        print("This needs yt.")
        sys.exit(SKIPPED)
    unittest.main()
