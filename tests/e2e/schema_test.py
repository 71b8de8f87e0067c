"""The JSON Schema and the loader agree."""

import copy
import json
import re

import jsonschema
import yaml
from harness import ROOT, SCHEMA, Case, header

VALIDATOR = jsonschema.Draft7Validator(SCHEMA)

# Between them, these have each kind of map that a spec can hold.
SAMPLES = [
    yaml.safe_load(text)
    for text in (
        """
spec: 1
params: {n: {min: 1, max: 4}}
buffers:
  x: {type: int, size: n, init: random, values: {min: 0, max: 3}, read: all, space: global}
  y: {type: float, size: n, write: once, expect: 0, tolerance: {abs: 1}}
launch: {grid: 1, compute: 32, pad: {axis: y, threads: 32}}
kernel: {main: {code: "return;", threads: compute, blocks: {first: 0, count: 1}}}
""",
        """
spec: 1
source: {file: specs/source/cuda/scale_rows.cu, functions: [ceil_quotient]}
ranks: 2
buffers:
  x: {type: float, size: 4, init: random}
  y: {type: float, size: 4, expect: {collective: allreduce, of: x}}
launch: {tvm: {tags: [threadIdx.x], args: [32]}}
kernel: "team_copy(y, x, 4);"
""",
        f"""
spec: 1
source: {{file: {ROOT}/tests/data/compiled/store.ptx, kernel: idle}}
buffers: {{x: {{type: float, size: 4}}}}
tensor_maps: {{m: {{buffer: x, size: 4, box: 4}}}}
launch: {{grid: 1, block: 1}}
allow: [{{check: bounds, reason: none}}]
recording: {{version: 1}}
""",
    )
]


def alternatives(schema):
    if "$ref" in schema:
        schema = SCHEMA["definitions"][schema["$ref"].split("/")[-1]]
    parts = schema.get("anyOf", []) + schema.get("allOf", [])
    return [each for part in parts for each in alternatives(part)] or [schema]


def closed_maps(value, schema=SCHEMA, path=()):
    """Each map in a spec whose keys are fixed, as its path and its schema."""
    for option in alternatives(schema):
        if isinstance(value, list) and "items" in option:
            for place, item in enumerate(value):
                yield from closed_maps(item, option["items"], (*path, place))
        if isinstance(value, dict) and option.get("type") == "object":
            if "properties" in option:
                yield path, option
            for key, inner in value.items():
                yield from closed_maps(
                    inner,
                    option.get("properties", {}).get(key) or option["additionalProperties"],
                    (*path, key),
                )


def changed(spec, path, key, value):
    """A copy with one key set, or taken out if the value is None."""
    inner = spec = copy.deepcopy(spec)
    for step in path:
        inner = inner[step]
    inner[key] = value
    if value is None:
        del inner[key]
    return spec


class Schema(Case):
    def refusal(self, spec):
        """What the loader says against a spec; empty if it loads."""
        done = self.sliceproof("ir", self.write("spec.yaml", yaml.safe_dump(spec)), status=None)
        self.assertIn(done.returncode, (0, 2), done.stderr)
        return done.stderr.partition("\n")[0]

    def each_map(self):
        return [(spec, path, schema) for spec in SAMPLES for path, schema in closed_maps(spec)]

    def test_it_takes_every_spec_that_loads(self):
        VALIDATOR.check_schema(SCHEMA)
        for path in [*ROOT.glob("specs/**/*.yaml"), *ROOT.glob("tests/data/inputs/*.yaml")]:
            if "error" not in header(path.read_text()):
                with self.subTest(path.name):
                    VALIDATOR.validate(yaml.safe_load(path.read_text()))

    def test_the_samples_load_and_reach_every_map(self):
        self.assertEqual([self.refusal(spec) for spec in SAMPLES], [""] * len(SAMPLES))
        self.assertEqual(
            len({id(schema) for _, _, schema in self.each_map()}),
            json.dumps(SCHEMA | {"if": {}}).count('"properties"'),
        )

    def test_both_know_the_same_keys(self):
        # The loader lists the keys of each map in one string.
        code = re.sub(
            r'"\s+"', "", "".join(path.read_text() for path in ROOT.glob("model/front/spec/**/*.c"))
        )
        lists = [set(words.split()) for words in re.findall(r'"([a-z_ ]+)"', code)]
        for spec, path, schema in self.each_map():
            with self.subTest(path):
                strange = changed(spec, path, "zzzzzz", 1)
                self.assertFalse(VALIDATOR.is_valid(strange))
                self.assertIn("unknown key", self.refusal(strange))
                self.assertIn(set(schema["properties"]), lists)

    def test_both_need_the_same_keys(self):
        for spec, path, schema in self.each_map():
            for key in schema.get("required", []):
                with self.subTest((*path, key)):
                    self.assertTrue(self.refusal(changed(spec, path, key, None)))

    def test_both_know_the_same_words(self):
        for spec, path, schema in self.each_map():
            for key, inner in schema["properties"].items():
                for word in [*inner["enum"], "zzzzzz"] if "enum" in inner else []:
                    with self.subTest((*path, key, word)):
                        refusal = self.refusal(changed(spec, path, key, word))
                        self.assertEqual(f"'{word}'" in refusal, word == "zzzzzz", refusal)

    def test_both_know_the_same_targets(self):
        rows = map(json.loads, self.sliceproof("targets", "--json").stdout.splitlines())
        self.assertEqual([row["target"] for row in rows], SCHEMA["definitions"]["target"]["enum"])

    def test_every_key_is_described(self):
        for _, path, schema in self.each_map():
            for key, inner in schema["properties"].items():
                self.assertIn("description", inner | alternatives(inner)[0], (*path, key))
