# shellcheck shell=bash
# Completion for bash. The executable gives the candidates, or fails where file names are wanted.

_stoker() {
    local word words=() candidates
    # bash splits --preset=clip into three words, and the third may not be begun.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
        [[ $word == = ]] || words+=("$word")
    done
    [[ ${COMP_WORDS[COMP_CWORD]} != = ]] || words+=("")

    COMPREPLY=()
    if ! candidates=$("${1/#\~/$HOME}" complete "${words[@]}" 2>/dev/null); then
        compopt -o default
    elif [[ $candidates ]]; then
        mapfile -t COMPREPLY < <(cut -f 1 <<<"$candidates")
    fi
}

complete -F _stoker stoker
