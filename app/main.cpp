#include "app/cli/command_line.h"

int main(int argc, char** argv) {
    return nightjar::cli::runCommandLine(argc, argv);
}
