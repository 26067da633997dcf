# termkeep's hooks for bash 3.2 and later. __tk_id and __tk_folder are set before this runs.
# Marks go to descriptor 0, which is the terminal even after `exec >log`.

# Turns off the options that would trace, export or trip over the hooks, until __tk_resume.
__tk_suspend() {
    [[ $- == *[aevx]* ]] || return 0
    __tk_options=$__tk_options${-//[^aevx]/}
    set +aevx
    export -n __tk_options __tk_last __tk_status __tk_word __tk_codes
}
__tk_options=
__tk_suspend 2>/dev/null

__tk_resume() {
    [[ $__tk_options ]] || return 0
    local options=$__tk_options
    __tk_options=
    set "-$options"
}

__tk_mark() { builtin printf '\e]133;%s;tk=%s%s\a' "$1" "$__tk_id" "${2-}" >&0; }

__tk_return() { return "$1"; }

# Loads a request, from the folder or from the terminal, and leaves the code to run in __tk_code.
# bash copies a function each time that it is called, so what is rare has functions of its own.
__tk_begin() {
    __tk_last=$?
    __tk_suspend
    __tk_code= __tk_failed=
    if [[ $1 == file ]]; then builtin source "$__tk_folder/request"; else __tk_take_payload; fi
    __tk_open=1 __tk_ended= __tk_status= __tk_code=$__tk_command __tk_had=$__tk_codes __tk_codes=
    [[ ! $__tk_whole || $__tk_options == *v* ]] || __tk_code+=$__tk_note
    # The Up key then recalls the command and not the wrapper.
    builtin history -s -- "${__tk_command:0:4096}"
    [[ $__tk_frozen ]] || __tk_unwrap
    [[ $__tk_options != *x* ]] || __tk_banner=$'\e[A'$__tk_banner
    builtin printf '%s\e]133;start;tk=%s;number=%s\a' "$__tk_banner" "$__tk_id" "$__tk_number" >&0
    [[ ! $__tk_old$__tk_fragile$__tk_recalls$__tk_back$__tk_cwd$__tk_env$__tk_options ]] || __tk_prepare
    return "$__tk_last"
}

__tk_take_payload() {
    # The mark must follow the change of mode, and bash 3 prints its prompt first.
    [[ ! $__tk_old ]] || { __tk_unechoed=1; command stty -echo -icanon; }
    IFS= builtin read -rsd^ -p $'\e]133;feed;tk='"$__tk_id"$'\a' __tk_code 2>&0
    [[ ! $__tk_unechoed ]] || __tk_echo_again
    builtin printf -v __tk_code %b "$__tk_code"
    builtin eval "$__tk_code"
}

__tk_echo_again() {
    __tk_unechoed=
    command stty echo icanon
}

# `eval` overwrites `$_` and PIPESTATUS as it returns, so this last line inside it notes them.
# It has nothing that could close a quote or a bracket which the command has left open.
__tk_note=$'\n''if __tk_status=$? __tk_word=${_-} __tk_codes=${PIPESTATUS[@]}; then :; fi 2>/dev/null'

# Only a pipeline can set PIPESTATUS. Its status is then turned into the last command's.
__tk_recall() {
    local IFS=' ' code pipeline=
    for code in ${__tk_had//[^0-9]/ }; do pipeline+="|(__tk_return $code &&:)"; done
    [[ $pipeline ]] || return 0
    pipeline=${pipeline#|}
    if ((__tk_last)); then pipeline+=" && ! $pipeline"; else pipeline+=" || ! $pipeline"; fi
    __tk_code="{ $pipeline; } 2>/dev/null"$'\n'$__tk_code
}

# Whether the locale pairs up bytes, as GBK, Big5 and Shift JIS do. In UTF-8 these are two characters.
__tk_misreads() {
    local bytes=$'\xe4\xb8\xad\xe4\xb8\xad'
    [[ ${#bytes} == [345] ]]
}

# bash 3 goes on after a syntax error in `eval`, and gives it no code. Nor does any trap hear of one
# before `set -e` ends the shell. So another bash reads the command first.
__tk_parses() {
    local extglob=+O
    [[ $__tk_command != *extglob* ]] && ! builtin shopt -q extglob || extglob=-O
    builtin printf '%s\n' "$__tk_command" | (builtin cd / 2>/dev/null; exec "$BASH" "$extglob" extglob -n)
}

# Gives the command its directory, its variables and the user's options.
__tk_prepare() {
    [[ ! $__tk_recalls ]] || __tk_recall
    if [[ $__tk_fragile ]] && __tk_misreads; then
        builtin printf '%s\n' 'termkeep: not run. This locale is not UTF-8, and would misread the command. Set LC_ALL to a UTF-8 one.' >&0
        __tk_code='__tk_return 2 &&:'
    elif [[ $__tk_old ]] && ! __tk_parses 2>&0; then
        __tk_code='__tk_return 2 &&:'
    fi
    # Only Ctrl-C in a shell with no hook before its prompt leaves this set.
    [[ ! $__tk_back ]] || { builtin cd -- "$__tk_back"; __tk_back=; }
    if [[ $__tk_cwd ]]; then
        __tk_back=$PWD __tk_oldpwd=${OLDPWD-}
        CDPATH= builtin cd -- "$__tk_cwd" 2>&0 || __tk_code='\builtin false'
    fi
    if [[ $__tk_options == *[vx]* ]]; then
        __tk_code="{ __tk_resume; __tk_return $__tk_last \"\$__tk_word\" &&: \"\$_\"; } 2>/dev/null"$'\n'$__tk_code
    fi
    if [[ $__tk_env ]]; then
        __tk_command=$__tk_code
        __tk_code=$__tk_env'\command eval "$__tk_command"'
    fi
    [[ $__tk_options == *[vx]* ]] || __tk_resume
    if [[ $- == *e* && ! $__tk_old ]] && ! __tk_parses; then
        set +e # the guard stands in
        __tk_options=e
    fi
}

# The command runs at top level, so that `declare` and `set --` last. The loop is what `set -e`
# and Ctrl-Z break out of. `builtin eval ... &&:` fails harmlessly, yet leaves `set -e` in force.
__tk_run='&&:; } 2>/dev/null; for _ in "$__tk_word"; do \builtin eval "$__tk_code" && { :; } 2>/dev/null'
__tk_run+='; done; { __tk_last=${__tk_status:-$?}; __tk_suspend; } 2>/dev/null; [[ -t 1 && -t 2 ]] || __tk_unpipe'
__tk_run+='; { __tk_finish &&:; } 2>/dev/null'
__tk_fed='{ __tk_begin payload '$__tk_run
__tk_run='{ __tk_begin file '$__tk_run

# `set -e` ends the command and spares the shell: leave each function, then the loop above.
# A typed command has no such loop, and is interrupted. Without `set -e` the guard runs no command,
# which would overwrite `$_`, and in bash 3 PIPESTATUS too.
__tk_fails() {
    [[ ! $__tk_drawing && $BASH_SUBSHELL == 0 ]] || return 1
    [[ $__tk_failed ]] || __tk_failed=$1 __tk_word=$2 __tk_codes=${@:3}
    __tk_suspend
}
__tk_guard='case $-$__tk_options in *e*) if __tk_fails $? "${_-}" "${PIPESTATUS[@]}"; then'
__tk_guard+=' [[ -z ${BASH_SOURCE[0]+in}${FUNCNAME[0]+in} ]] || return "$__tk_failed"; break 9999;'
__tk_guard='{ '$__tk_guard' [[ $__tk_open ]] || kill -INT $$; fi; esac; } 2>/dev/null'

# No trap can stop `set -e` from ending the shell at an expansion error, such as an unset variable.
# On its way out, the process becomes a new bash that is given all the state of this one,
# unless that holds variables which were for one command.
__tk_revive() {
    [[ $__tk_open && ! $__tk_env && $BASH_SUBSHELL == 0 && $- == *e* ]] || return 0
    [[ ! $__tk_folder || -e $__tk_folder/request ]] || return 0 # `stop` takes that away first
    [[ ! $__tk_old ]] || set -- "$(($1 ? $1 : 1))" "$2" # it leaves an expansion error without a code
    ((0 < $1 && $1 < 128)) || return 0
    # $2 is the command that failed. It is the wrapper after `exit`, and after a failure that the
    # guard missed because the command had replaced it. In bash 3 it is always the last simple one.
    if [[ $__tk_old ]]; then
        # The guard misses a subshell's failure there. A hang-up comes while the shell waits.
        case "${2#builtin } " in 'exit '* | '\exit '* | 'read '* | 'wait '*) return 0 ;; esac
        [[ $(builtin jobs -r) != *[^\&] ]] || return 0
    elif [[ $2 == *__tk_* ]]; then
        set -- "$1" "$__tk_command $(trap -p ERR)"
        [[ $2 != *__tk_fails* ]] || return 0
    else
        # A hang-up comes here too, with the status of some earlier command.
        [[ ($1 == 1 || $1 == 127) && $2 == *[\$*?]* ]] || return 0
    fi
    [[ $__tk_old || " $2 " != *[![:alnum:]_]exit[![:alnum:]_]* ]] && [[ -e /dev/fd/0 ]] || return 0
    __tk_suspend
    __tk_last=$1
    __tk_unpipe
    # The command may have been redirected.
    {
        [[ $__tk_ended ]] || __tk_end "$1"
        # bash 3 reads no start-up file from a pipe, and in POSIX mode `<(` is a syntax error.
        if [[ $__tk_old || -o posix ]]; then
            exec "$BASH" --rcfile /dev/fd/9 -i 9<<<"$(__tk_state "$(trap -p)" 2>/dev/null)"
        fi
        builtin eval 'exec "$BASH" --rcfile <(__tk_state "$(trap -p)" 2>/dev/null) -i'
    } <>/dev/tty >&0 2>&0
}

__tk_state() {
    builtin printf '{ shopt -s extglob; shopt -u expand_aliases; } 2>/dev/null\n'
    builtin declare -f
    builtin printf '{\n'
    builtin compgen -v | while IFS= builtin read -r __tk_name; do
        case $__tk_name in
            BASH* | FUNCNAME | GROUPS | IFS | LINENO | PIPESTATUS | *RANDOM | *UID | PPID | SHELLOPTS) ;;
            *) __tk_declare "$__tk_name" ;;
        esac
    done
    builtin printf 'IFS=%q\n' "${IFS-$' \t\n'}"
    IFS=:
    builtin complete -p
    builtin alias -p
    builtin printf '%s\n' "$1"
    builtin shopt -p
    builtin printf 'set -o %s\n' $SHELLOPTS
    builtin printf '%s\n' __tk_bind 'eval "exec ${BASH_SOURCE##*/}<&-"' '} 2>/dev/null' 'eval "$__tk_traps"'
}

# In bash 3, what `declare -p` prints loses a value's line ends.
__tk_declare() {
    [[ ! $__tk_old || ${!1-} != *$'\n'* ]] && { builtin declare -p "$1"; return; }
    set -- "$1" "$(builtin declare -p "$1")"
    builtin printf '%s\n%s=%q\n' "${2%%=*}" "$1" "${!1}"
}

__tk_end() {
    __tk_last=${__tk_failed:-$1} __tk_ended=1
    export -n HISTFILE=/dev/null # unlike an assignment, this goes on if the variable is read-only
    if [[ $__tk_back ]]; then
        builtin cd -- "$__tk_back" && OLDPWD=$__tk_oldpwd
    fi
    [[ ${PWD-} == "$__tk_pwd" ]] || __tk_escape_pwd
    if [[ $__tk_open && $__tk_folder ]]; then
        builtin printf '%s %s %s\0' "$__tk_number" "$__tk_last" "${PWD-}" 3<>"$__tk_folder/status" >&3
    fi
    builtin printf '\e]133;end;tk=%s;number=%s;status=%s;cwd=%s\a' \
        "$__tk_id" "${__tk_open:+$__tk_number}" "$__tk_last" "$__tk_escaped" >&0
    __tk_open= __tk_failed= __tk_back= __tk_command= __tk_code= __tk_env=
}

__tk_escape_pwd() {
    local code character
    __tk_pwd=${PWD-} __tk_escaped=${PWD-}
    [[ $__tk_pwd == *[%\;[:cntrl:]]* ]] || return 0
    for code in 25 3b 07 09 0a 0d 18 1a 1b; do
        builtin printf -v character "\\x$code"
        __tk_escaped=${__tk_escaped//"$character"/%$code}
    done
}

# After `exec > >(tee log)`, output would arrive after its marks. The filter ends with its input,
# which a stopped job keeps open.
__tk_unpipe() {
    [[ -e /dev/fd/2 || ! -e /dev/fd/0 ]] || exec 2>/dev/null # closed, it would fail the hooks
    [[ $__tk_direct && (-p /dev/fd/1 || -p /dev/fd/2) ]] || return 0
    [[ ! -p /dev/fd/1 ]] || exec >&0
    [[ ! -p /dev/fd/2 ]] || exec 2>&0
    local tries=$((__tk_last > 128 ? 2 : 20))
    while builtin kill -0 "${!-}" && ((tries--)); do command sleep 0.05; done 2>/dev/null
    __tk_end "$__tk_last" 2>/dev/null
    builtin printf 'termkeep: the pipe from `exec` has been closed; output is on the terminal again.\n' >&0
}

# Follows a command from `run`, which may have replaced PROMPT_COMMAND.
__tk_finish() {
    [[ $__tk_ended ]] || __tk_end "$__tk_last"
    # After an open quote or `[[` in `eval`, bash misreads the next line and prints freed memory for
    # PS0. A plain syntax error resets its parser.
    builtin eval ')' &&:
    [[ ${PROMPT_COMMAND[*]-} == "$__tk_hooked" ]] || __tk_hook
    [[ ! $__tk_frozen ]] || __tk_after_prompt 3>&0
    return "$__tk_last"
}

# First in PROMPT_COMMAND. What is printed from here on belongs to the prompt, unless a job is
# running, which may print while a slow theme works.
__tk_before_prompt() {
    set -- $? "${_-}" "${PIPESTATUS[@]}"
    __tk_suspend
    __tk_last=$1
    [[ $__tk_ended ]] || __tk_end_at_prompt "$@"
    [[ $__tk_drawing || $__tk_alone ]] || builtin kill -0 %% || __tk_mark prompt
    __tk_drawing=1
    [[ $__tk_alone ]] || __tk_unwrap
    return "$__tk_last"
}

# Ends a typed or an interrupted command, from its status, last word and PIPESTATUS.
__tk_end_at_prompt() {
    __tk_word=$2 __tk_codes=${@:3}
    [[ ! $__tk_unechoed ]] || __tk_echo_again
    # bash 3 gives a syntax error 258, and an interrupted line 1, whatever its job's own code.
    if [[ $__tk_old && $1 == 1 ]]; then
        set -- $((${!#} > 128 ? ${!#} : ${__tk_open:-0} ? 130 : 1))
    fi
    __tk_end $(($1 & 255))
}

# Last in PROMPT_COMMAND, when themes have set the prompts.
__tk_after_prompt() {
    [[ $__tk_drawing ]] || __tk_before_prompt
    __tk_drawing= __tk_ended=
    [[ ${PROMPT_COMMAND[*]-} == "$__tk_hooked" ]] || __tk_hook
    __tk_unwrap
    __tk_ps0=${PS0-} __tk_ps1=${PS1-} __tk_ps2=${PS2-}
    # No prompt says `ready` if it is read-only, or goes to a file after `exec 2>log`.
    export -n PS0="$__tk_ps0$__tk_start" PS1="$__tk_frozen$__tk_prompt$__tk_ps1$__tk_ready" \
        PS2="$__tk_prompt$__tk_ps2$__tk_more" PROMPT_COMMAND && [[ -t 3 ]] || __tk_mark ready
    __tk_wrapped=$PS0$PS1$PS2
    [[ ! $__tk_options ]] || __tk_resume
}

__tk_unwrap() {
    [[ ${PS0-}${PS1-}${PS2-} == *tk=* ]] || return 0
    [[ ${PS0-}${PS1-}${PS2-} == "$__tk_wrapped" ]] || __tk_strip
    export -n PS0="$__tk_ps0" PS1="$__tk_ps1" PS2="$__tk_ps2"
}

# For prompts that something has changed while they had our marks.
__tk_strip() {
    __tk_ps0=${PS0-} __tk_ps1=${PS1-} __tk_ps2=${PS2-}
    __tk_ps0=${__tk_ps0//"$__tk_start"}
    __tk_ps1=${__tk_ps1//"$__tk_prompt"} __tk_ps2=${__tk_ps2//"$__tk_prompt"}
    __tk_ps1=${__tk_ps1//"$__tk_ready"} __tk_ps2=${__tk_ps2//"$__tk_more"}
    __tk_ps1=${__tk_ps1//"$__tk_frozen"}
}

# With no PS0, or no hook before the prompt, it is the echo that starts a typed command.
__tk_go_by_echo() { __tk_start= __tk_ready='\[\e]133;ready;tk='$__tk_id';by_echo=1\a\]'; }

# PROMPT_COMMAND is read-only, as on audited servers. The prompt has to end typed commands.
__tk_freeze() {
    local status='$?'
    [[ ! $__tk_old ]] || status='$(($? == 1 && __tk_open ? (__tk_open = 0, 130) : $? & 255))'
    __tk_frozen='\[\e]133;end;tk='$__tk_id';status='$status';cwd=${PWD##*[%;[:cntrl:]]*}\a\]'
    __tk_hooked=${PROMPT_COMMAND[*]-}
    __tk_go_by_echo
}

# Puts the two hooks around whatever PROMPT_COMMAND now holds.
__tk_hook() {
    export -n PROMPT_COMMAND="${PROMPT_COMMAND-}" || { __tk_freeze; return; }
    local first='{ __tk_before_prompt &&:; } 2>/dev/null'
    local last='{ __tk_after_prompt; } 3>&2 2>/dev/null'
    local entry entries=()
    for entry in ${PROMPT_COMMAND[@]+"${PROMPT_COMMAND[@]}"}; do
        entry=${entry//"$first"/:}
        entry=${entry//"$last"/:}
        entry=${entry#$':\n'}
        [[ $entry == : ]] || entries+=("${entry%$'\n:'}")
    done
    entries[0]=$first$'\n'${entries[0]:-:}
    case $BASH_VERSION in
        [34].* | 5.0.*) PROMPT_COMMAND=${entries[0]}$'\n'$last ;;
        # An entry of its own outlasts `PROMPT_COMMAND=...`, which sets only the first.
        *) PROMPT_COMMAND=("${entries[@]}" "$last") ;;
    esac
    __tk_hooked=${PROMPT_COMMAND[*]} __tk_alone=
    [[ ${entries[*]} != "$first"$'\n:' ]] || __tk_alone=1
}

__tk_setup() {
    __tk_open= __tk_ended= __tk_failed= __tk_back= __tk_drawing= __tk_frozen= __tk_wrapped=none
    __tk_pwd= __tk_escaped= __tk_status= __tk_word= __tk_codes= __tk_old= __tk_unechoed=
    [[ $BASH_VERSION != 3.* ]] || __tk_old=1
    __tk_unblock TMUX_TMPDIR; __tk_unblock SCREENDIR; __tk_unblock ZELLIJ_SOCKET_DIR
    ! __tk_misreads || __tk_use_utf8
    __tk_prompt='\[\e]133;prompt;tk='$__tk_id'\a\]'
    __tk_ready='\[\e]133;ready;tk='$__tk_id'\a\]'
    __tk_more='\[\e]133;more;tk='$__tk_id'\a\]'
    __tk_start='\e]133;start;tk='$__tk_id'\a'
    case $BASH_VERSION in 3.* | 4.[0-3].*) __tk_go_by_echo ;; esac
    export -n __tk_id __tk_folder __tk_aliases __tk_code
    export -fn __tk_suspend
    export -n HISTFILE=/dev/null
    __tk_bind
    __tk_hook
    [[ ! $__tk_frozen ]] || { __tk_ended=1; __tk_after_prompt 3>&0; }
}

# Start-up is over, so multiplexers may find their sessions again.
__tk_unblock() {
    set -- "$1" "__tk_$1"
    if [[ ${!1-} == */no-multiplexer-during-start-up ]]; then
        if [[ ${!2+set} ]]; then export "$1=${!2}"; else unset "$1"; fi
    fi
    unset "$2"
}

# This terminal speaks UTF-8, whatever the person's own does.
__tk_use_utf8() {
    local name utf8=C.UTF-8
    [[ $OSTYPE != darwin* ]] || utf8=en_US.UTF-8
    for name in LANG LC_CTYPE LC_ALL; do [[ ! ${!name-} ]] || export "$name=$utf8"; done
}

__tk_bind() {
    bind -m emacs '"\e[8765~\C-u": kill-whole-line'
    bind -m vi-insert '"\e[8765~\C-u": kill-whole-line'
    bind -m vi-command '"\e[8765~\C-u": "i\e[8765~\C-u"'
}
# Through a `tee` that a start-up file has put in the way, output would arrive after its marks.
[[ ! $__tk_folder || -t 1 && -t 2 ]] || exec >&0 2>&0
[[ -t 1 && -t 2 ]] && __tk_direct=1 || __tk_direct=
__tk_setup 2>/dev/null

# The guard follows the user's own ERR trap, and has to reach into functions.
# In POSIX mode a trap that is not set is listed as `-`.
__tk_trap() {
    [[ ${3:--} != - ]] || set --
    [[ ${3-} != *__tk_fails* ]] || return 0
    local keep='{ __tk_keep $? &&:; } 2>/dev/null' back='{ __tk_return "$__tk_kept" &&:; } 2>/dev/null'
    trap -- "${3:+$keep$'\n'$3$'\n'$back$'\n'}$__tk_guard" ERR
}
__tk_keep() { __tk_kept=$1; return "$1"; }
__tk_trap_exit() {
    [[ ${3:--} != - ]] || trap '{ __tk_revive $? "$BASH_COMMAND"; } 2>/dev/null' EXIT
}
set -E
# Without job control, bash goes on after SIGINT unless its job dies of that too. A trap waits for
# the job's end, so `interrupt` drops the rest of the line with this one.
trap '{ builtin kill -INT $$; } 2>/dev/null' URG
__tk_traps='eval "__tk_trap $(trap -p ERR)"; eval "__tk_trap_exit $(trap -p EXIT)"'
# Most start-up files set no trap, and a file tells so without two forks.
if [[ $__tk_folder ]] && trap -p ERR EXIT >|"$__tk_folder/request" && [[ ! -s $__tk_folder/request ]]; then
    __tk_trap; __tk_trap_exit
else
    eval "$__tk_traps"
fi
