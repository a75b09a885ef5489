# cmake -DPAGE=FOLDER -DOUTPUT=FILE -P embed.cmake: makes one page of the folder's files, and writes
# it as the elements of a char array.
cmake_minimum_required(VERSION 3.22)

# The modules become one, so their top-level names must differ, and only main.js may use another's
# while it loads.
file(GLOB modules ${PAGE}/*/*.js)
foreach(module IN LISTS modules ITEMS ${PAGE}/main.js)
  file(READ ${module} text)
  string(REGEX REPLACE "\nimport [^;]*;" "" text "\n${text}")
  string(REPLACE "\nexport " "\n" text "${text}")
  string(APPEND script "${text}")
endforeach()
file(READ ${PAGE}/report.css style)

file(READ ${PAGE}/report.html page)
string(REPLACE [[<link rel="stylesheet" href="report.css">]] "<style>\n${style}</style>"
       page "${page}")
string(REPLACE [[ src="main.js">]] ">${script}" page "${page}")

string(HEX "${page}" bytes)
string(REGEX REPLACE "(..)" [['\\x\1',]] elements "${bytes}")
file(WRITE ${OUTPUT} "${elements}\n")
