# cmake -DMODULES=LIST -DOUTPUT=FILE -P embed.cmake: puts the style sheet and the modules into the
# page, and writes that as the elements of a char array.
cmake_minimum_required(VERSION 3.22)

foreach(module IN LISTS MODULES)
  file(READ ${module} text)
  string(REGEX REPLACE "\nimport [^;]*;" "" text "\n${text}")
  string(REPLACE "\nexport " "\n" text "${text}")
  string(APPEND script "${text}")
endforeach()
file(READ page/report.css style)

file(READ page/report.html page)
string(REPLACE [[<link rel="stylesheet" href="report.css">]] "<style>\n${style}</style>"
       page "${page}")
string(REPLACE [[ src="main.js">]] ">${script}" page "${page}")

string(HEX "${page}" bytes)
string(REGEX REPLACE "(..)" [['\\x\1',]] elements "${bytes}")
file(WRITE ${OUTPUT} "${elements}\n")
