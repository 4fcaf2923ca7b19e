#include <stdio.h>

int main(void)
{
    fputs("berth: no command is built in\n", stderr);
    return 2;
}
