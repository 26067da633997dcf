#compdef termkeep
# Completion for termkeep in zsh. Load it with: eval "$(termkeep completion zsh)"
# or save it as _termkeep in a folder of $fpath.

_termkeep() {
    local -a lines described
    local line word
    lines=("${(@f)$(command termkeep completion zsh --words "${(@Q)words[1,CURRENT-1]}" "$PREFIX" </dev/null 2>/dev/null)}")
    case $lines[1] in
        files) compset -P 1 '--*='; _files ;;
        folders) compset -P 1 '--*='; _files -/ ;;
        words)
            for line in "${(@)lines[2,-1]}"; do
                # _describe reads WORD:ABOUT.
                word=${${line%%$'\t'*}//:/\\:}
                described+=("$word${${line#*$'\t'}:+:${line#*$'\t'}}")
            done
            _describe termkeep described
            ;;
    esac
}

if [[ ${funcstack[1]-} == _termkeep ]]; then
    _termkeep "$@"
else
    (( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }
    compdef _termkeep termkeep
fi
