/* The file that this process runs from. An upgrade puts a new file at its path, and leaves the process on the old. */
#pragma once

/* The same text in every process of this machine that runs from the same file. Free it. NULL if it is unknown. */
char *program_id(void);
/* Free it. NULL if the file has been replaced or removed. */
char *program_path(void);
