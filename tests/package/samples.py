"""samples.py FOLDER PAGE...: writes the pages' C++ samples as programN.cpp and fragments.cpp.

A sample without main() becomes the body of a function. A comment before it gives the parameters,
as in <!-- given: hetra::Runtime& rt -->, or makes it a class's body: <!-- derives: Base -->.
A program with <!-- inputs: TEXT --> gets programN.inputs, which is to be its argument.
"""
import re
import sys
from pathlib import Path

SAMPLE = re.compile(r'(?:<!-- (given|derives|inputs): ([^\n]*) -->\n)?```cpp\n(.*?)```', re.DOTALL)
INCLUDE = re.compile(r'^#include.*$', re.MULTILINE)

folder, *pages = map(Path, sys.argv[1:])
includes = ['#include <hetra/hetra.hpp>']
fragments = []
for page in pages:
    text = page.read_text(encoding='utf-8')
    for sample in SAMPLE.finditer(text):
        kind, context, code = sample.groups('')
        number = len(fragments) + len(list(folder.glob('program*.cpp')))
        line = text.count('\n', 0, sample.start(3)) + 1
        origin = f'#line {line} "{page.name}"\n'
        if 'int main(' in code:
            (folder / f'program{number}.cpp').write_text(origin + code, encoding='utf-8')
            if kind == 'inputs':
                (folder / f'program{number}.inputs').write_text(context, encoding='utf-8')
            continue
        includes += INCLUDE.findall(code)
        head = f'struct Sample : {context}' if kind == 'derives' else f'void sample({context})'
        body = INCLUDE.sub('', code)
        fragments.append(f'namespace sample{number} {{ {head} {{\n{origin}{body}}}; }}')
assert fragments, 'no sample was found'
(folder / 'fragments.cpp').write_text('\n'.join(includes + fragments) + '\n', encoding='utf-8')
