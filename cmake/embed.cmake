# cmake -DTABLE=... -DFOLDER=... -DFILES=a.js,b/c.css -DOUTPUT=... -P embed.cmake
# Writes the C source of a table that api/embedded.h declares.
string(REPLACE "," ";" files "${FILES}")
set(arrays "")
set(table "")
foreach(path ${files})
    string(MAKE_C_IDENTIFIER "${path}" name)
    file(READ "${FOLDER}/${path}" bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    string(APPEND arrays "static const unsigned char ${name}[] = {${bytes}0};\n")
    string(APPEND table "    {\"${path}\", {(const char *)${name}, sizeof ${name} - 1}},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"api/embedded.h\"\n\n${arrays}\n"
                       "const struct embedded_file ${TABLE}[] = {\n${table}    {0},\n};\n")
