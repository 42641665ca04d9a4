# shellcheck shell=bash
# Completion for nightjar and nightjar-runner. It reads their --help, so it cannot fall behind.

_nightjar() {
    local program=${1/#\~/$HOME} word=$2 previous=$3 commands command='' typed candidates
    commands=$("$program" --help | sed -n '/^Subcommands:/I,/^[^ ]/ s/^  \([a-z]\+\) .*/\1/p')
    for typed in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ -z $command && -n $typed ]] && grep -qxF -- "$typed" <<<"$commands"; then
            command=$typed
        fi
    done

    local options
    options=$("$program" ${command:+"$command"} --help | grep -E '^ {2,10}-')
    if [[ $word == -* ]]; then
        candidates=$(grep -oE -- '^ +(-[a-z], *)?--[a-z-]+' <<<"$options" | grep -oE -- '--.*')
    elif [[ $previous == -* ]]; then
        candidates=$(grep -F -- "$previous " <<<"$options" | grep -oE '\{[a-z0-9,]+\}' | tr '{,}' ' ')
    elif [[ -z $command ]]; then
        candidates=$commands
    fi
    mapfile -t COMPREPLY < <(compgen -W "$candidates" -- "$word")
}

complete -o default -F _nightjar nightjar nightjar-runner
