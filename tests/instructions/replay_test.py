"""The simulator gives, for every recorded PTX instruction form, the bits that an H100 gave."""

import pathlib

import kernels
from harness import Case

TABLE = pathlib.Path(__file__).parent.parent / "data" / "h100-instructions.tsv"
BATCH = 200


class Instructions(Case):
    def simulate(self, forms):
        self.write("forms.ptx", kernels.kernel(forms))
        self.write("forms.yaml", kernels.spec(forms))
        (self.folder / "x.npy").write_bytes(kernels.npy(kernels.input_bytes(forms)))
        self.sliceproof("sim", "forms.yaml", "--load", "x=x.npy", "--save", "saved")
        return (self.folder / "saved/y.npy").read_bytes()[
            -kernels.output_rows(forms) * kernels.ROW_BYTES :
        ]

    def test_every_form_gives_the_recorded_bits(self):
        rows = [line.split("\t") for line in TABLE.read_text().splitlines()[1:]]
        self.assertGreater(len(rows), 2315)
        differing = []
        for at in range(0, len(rows), BATCH):
            digests, forms = zip(*rows[at : at + BATCH], strict=False)
            parts = kernels.results(forms, self.simulate(forms))
            differing += [
                form
                for form, part, digest in zip(forms, parts, digests, strict=False)
                if kernels.digest(part) != digest
            ]
        self.assertEqual(differing, [])
