# Completion for termkeep in bash. Load it with: eval "$(termkeep completion bash)"

_termkeep() {
    local kind word
    COMPREPLY=()
    {
        read -r kind
        while IFS= read -r word; do COMPREPLY+=("$word"); done
    } < <(command termkeep completion bash --words "${COMP_LINE:0:COMP_POINT}" "$2" </dev/null 2>/dev/null)
    # bash 3.2 has no compopt.
    case $kind in
        files) compopt -o default 2>/dev/null ;;
        folders) compopt -o dirnames 2>/dev/null ;;
    esac
    return 0
}

complete -F _termkeep termkeep
