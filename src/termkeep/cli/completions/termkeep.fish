# Completion for termkeep in fish. Load it with: termkeep completion fish | source
# or save it as ~/.config/fish/completions/termkeep.fish

function __termkeep_complete
    set -l current (commandline -ct)
    set -l lines (command termkeep completion fish --words (commandline -opc) "$current" </dev/null 2>/dev/null)
    set -l option (string match -r -- '^--[^=]*=' "$current")
    set -l path (string replace -r -- '^--[^=]*=' '' "$current")
    switch "$lines[1]"
        case files
            string join -- \n "$option"(__fish_complete_path "$path")
        case folders
            string join -- \n "$option"(__fish_complete_directories "$path")
        case words
            set -e lines[1]
            string join -- \n $lines
    end
end

complete -c termkeep -e
complete -c termkeep -f -a '(__termkeep_complete)'
