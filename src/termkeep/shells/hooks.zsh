# termkeep's hooks for zsh. __tk_id and __tk_folder are set before this runs.
# Marks go to descriptor 0, which is the terminal even after `exec >log`. Widgets have none.

# Turns off the options that would trace, export or trip over the hooks, until the next command.
# Functions that set options for good cannot use `emulate -L`, and so mind their syntax.
__tk_suspend() {
    [[ ! -o allexport ]] || { unsetopt allexport; __tk_options+=' allexport'; }
    [[ ! -o errexit ]] || { unsetopt errexit; __tk_options+=' errexit'; }
    [[ ! -o errreturn ]] || { unsetopt errreturn; __tk_options+=' errreturn'; }
}

__tk_resume() {
    [[ -z $__tk_options ]] || { set -- ${(s: :)__tk_options}; __tk_options=; setopt "$@"; }
}

__tk_mark() { builtin printf '\e]133;%s;tk=%s%s\a' "$1" "$__tk_id" "${2-}" >&0; }

__tk_escape() {
    REPLY=${1//\%/%25}
    REPLY=${REPLY//(#m)[;$'\x01'-$'\x1f']/%${(l:2::0:)$(( [##16] #MATCH ))}}
}

__tk_return() { return $1; }

# The widget behind our keys: loads a request, and enters the line that runs it.
__tk_enter() {
    emulate -L zsh -o no_aliases -o no_xtrace
    if [[ $WIDGET == *file ]]; then
        builtin eval "$(<$__tk_folder/request)"
    else
        local size payload
        __tk_mark feed 0>&1
        builtin read -rk 10 size && builtin read -rk $((10#$size)) payload
        builtin eval "${(g::)payload}"
    fi
    __tk_wanted=eval __tk_code=$__tk_command BUFFER=' \builtin eval $__tk_run' POSTDISPLAY=
    [[ -z $__tk_recalls ]] || __tk_recall
    if [[ -n $__tk_fragile ]] && __tk_misreads; then
        __tk_code='\builtin print -u2 "termkeep: not run. This locale is not UTF-8, and would misread the command. Set LC_ALL to a UTF-8 one."; __tk_return 2'
    # Under `eval`, `kill %1` misses and `fg` loses the job's code. An alias runs as if typed, but
    # takes only a complete command.
    elif [[ -z $__tk_cwd || -d $__tk_cwd/. ]] && __tk_is_complete; then
        builtin alias __tk_run_as_if_typed_in=$__tk_code$__tk_last_line
        __tk_wanted=alias BUFFER=' __tk_run_as_if_typed_in'
    fi
    zle .accept-line
}

# A loop over nothing notes what the command left. Anything else would be traced, or reset `$_`.
typeset -g __tk_last_line=$'\n''for __tk_x in ${${__tk_last::=$?}:+} ${${__tk_word::=$_}:+}'
__tk_last_line+=' ${${__tk_codes::=${(j: :)pipestatus[@]}}:+}; do; done'
__tk_last_line+='; { __tk_finish $__tk_last; } 2>/dev/null'

# Comments and our alias count in the line that runs it, also if they do not in what is typed.
# __tk_parsed_it is the code that puts the user's options back.
__tk_widget() {
    __tk_enter
    [[ $__tk_wanted == alias ]] || return 0
    [[ -o interactive_comments ]] || { setopt interactive_comments; __tk_parsed_it='unsetopt interactive_comments;'; }
    [[ -o aliases ]] || { __tk_hide_aliases; setopt aliases; }
}

__tk_hide_aliases() {
    emulate -L zsh -o no_xtrace
    local -a plain=(${${(k)aliases}:#__tk_run_as_if_typed_in} ${(k)galiases}) suffixes=(${(k)saliases})
    __tk_parsed_it+='unsetopt aliases;'
    (( ! $#plain )) || { disable -a -- $plain; __tk_parsed_it+="enable -a -- ${(j: :)${(@qq)plain}};"; }
    (( ! $#suffixes )) || { disable -s -- $suffixes; __tk_parsed_it+="enable -s -- ${(j: :)${(@qq)suffixes}};"; }
}

# Only a pipeline can set pipestatus. Its status is then turned into the last command's.
# It is made of programs, as zsh takes a function's code above 128 for a signal to pass on.
__tk_recall() {
    local -a codes=(${(s: :)__tk_codes:-$__tk_ended_with})
    codes=("/bin/sh -c 'exit "${^codes}"'")
    local pipeline="${(j: | :)codes} \"\$__tk_word\""
    (( __tk_ended_with )) && pipeline+=" && ! $pipeline" || pipeline+=" || ! $pipeline"
    __tk_code="$pipeline;$__tk_code"
}

# Whether the locale pairs up bytes, as GBK, Big5 and Shift JIS do. In UTF-8 these are two characters.
__tk_misreads() {
    local bytes=$'\xe4\xb8\xad\xe4\xb8\xad'
    [[ ${#bytes} == [345] ]]
}

# Whether a line after the command would stand alone, and not become part of it.
__tk_is_complete() {
    local followed=$__tk_command$'\n__tk_next'
    functions[__tk_parsed]=:
    builtin eval 'functions[__tk_parsed]=$followed' 2>/dev/null
    [[ $functions[__tk_parsed] == *$'\n\t__tk_next' && -n $__tk_whole ]]
}

__tk_begin() {
    emulate -L zsh -o no_xtrace
    __tk_wanted= __tk_open=1 __tk_codes=
    # The Up key then recalls the command and not the wrapper.
    builtin print -rs -- ${__tk_command[1,4096]}
    builtin printf '%s\e]133;start;tk=%s;number=%s\a' $__tk_banner $__tk_id $__tk_number >&0
    [[ -z $__tk_names ]] || __tk_lend_variables
    [[ -n $__tk_cwd ]] || return 0
    __tk_back=$PWD
    CDPATH= builtin cd -q -- $__tk_cwd && return
    builtin print -r -- "cd: cannot enter $__tk_cwd" >&0
    __tk_code='\builtin false'
}

# Sets this command's variables, and leaves in __tk_undo the code that puts the old ones back.
__tk_lend_variables() {
    local __tk_name
    for __tk_name in ${(s: :)__tk_names}; do
        case ${(Pt)__tk_name} in
            '') __tk_undo+="unset $__tk_name;" ;;
            *export*) __tk_undo+="export $__tk_name=${(Pqq)__tk_name};" ;;
            *) __tk_undo+="unset $__tk_name; typeset -g $__tk_name=${(Pqq)__tk_name};" ;;
        esac
    done
    builtin eval "export $__tk_values"
}

# Tracing begins inside the `eval`.
__tk_prepare() {
    __tk_last=$1
    __tk_begin
    [[ ! -o xtrace ]] || __tk_code="{ setopt xtrace; __tk_return $1 &&:; } 2>/dev/null;$__tk_code"
    __tk_resume
}

# The command runs at top level, so that `typeset` and `set --` last.
typeset -g __tk_run='{ { __tk_prepare $?; \builtin unsetopt xtrace; __tk_return $__tk_last &&:; }'
__tk_run+=' 2>/dev/null; \builtin eval "$__tk_code"; } always { { __tk_finish $?; } 2>/dev/null; }'

# `set -e` ends the command and spares the shell: an error unwinds it, as Ctrl-C would.
# The two loops over nothing keep pipestatus, unseen by `set -x`.
typeset -g __tk_guard='for __tk_x in ${${__tk_error::=$?}:+} ${${__tk_kept::=${(j: :)pipestatus[@]}}:+}; do; done
    { if __tk_fails $__tk_error; then \builtin unsetopt errexit; : ${__tk_unset?}; fi; } 2>/dev/null
    for __tk_x in ${${(As: :)pipestatus::=$__tk_kept}:+}; do; done'

# Left to itself, zsh ends at Ctrl-C under `set -e`, and gives an interrupted loop code 0. It also
# notes how many loops to leave, as `return` does. If Ctrl-C comes between two rounds, one is left
# over, and the shell never runs anything again. So `break` sets that count to our one loop.
typeset -g __tk_interrupt='{ __tk_interrupted=${(j: :)pipestatus[@]}; __tk_suspend; repeat 1; do
    { \builtin return 130; } always { TRY_BLOCK_INTERRUPT=1; \builtin break; }
done; } 2>/dev/null'

__tk_fails() {
    [[ $ZSH_SUBSHELL == 0 && ( -o errexit || -n $__tk_failed ) ]] || return
    __tk_failed=${__tk_failed:-$1}
}

__tk_end() {
    emulate -L zsh -o extended_glob -o no_xtrace
    local REPLY MATCH MBEGIN MEND
    [[ -z $__tk_failed ]] || { set -- $__tk_failed; __tk_options+=' errexit'; }
    [[ -z $__tk_interrupted ]] || { set -- 130; __tk_codes=${(M)__tk_interrupted:#*130}; }
    __tk_ended=1 __tk_failed= __tk_ended_with=$1
    typeset -g +x __tk_{last,word,codes,error,kept}
    [[ -z $__tk_undo ]] || builtin eval $__tk_undo
    # zsh mends only part of the terminal after a program that was killed.
    (( $1 <= 128 || $1 == 130 )) || command stty icanon echo isig iexten icrnl opost
    unset HISTFILE
    [[ -z $__tk_back ]] || builtin cd -q -- $__tk_back
    if [[ -n $__tk_open && -n $__tk_folder ]]; then
        builtin printf '%s %s %s\0' $__tk_number $1 $PWD 1<>$__tk_folder/status
    fi
    REPLY=$PWD
    [[ $PWD != *[%\;[:cntrl:]]* ]] || __tk_escape $PWD
    __tk_mark end ";number=${__tk_open:+$__tk_number};status=$1;cwd=$REPLY"
    __tk_open= __tk_back= __tk_command= __tk_code= __tk_env= __tk_values= __tk_undo=
}

# Follows a command from `run`, which may have replaced the hooks.
__tk_finish() {
    # After Ctrl-Z, a forked copy of the shell is left to run the rest.
    [[ $ZSH_SUBSHELL == 0 ]] || return $1
    __tk_suspend
    (( TRY_BLOCK_INTERRUPT > 0 )) || __tk_interrupted=  # the command may have caught it
    [[ -n $__tk_direct && -p /dev/fd/1 ]] || __tk_end $1
    __tk_take_over
    builtin unalias __tk_run_as_if_typed_in
    return $1
}

# First of the precmd hooks: notes what a typed or an interrupted command left.
__tk_note() {
    for __tk_x in ${${__tk_ended:-${__tk_word::=$_}${__tk_codes::=${(j: :)pipestatus[@]}}}:+}; do; done
}

# After `exec > >(tee log)`, output would arrive after its marks. The filter ends with its input,
# which a stopped job keeps open. A precmd hook, as a redirection in __tk_finish would not last.
__tk_unpipe() {
    { set -- $?; emulate -L zsh -o no_xtrace; } 2>/dev/null
    [[ -n $__tk_direct && ( -p /dev/fd/1 || -p /dev/fd/2 ) ]] || return 0
    [[ ! -p /dev/fd/1 ]] || exec >&0
    [[ ! -p /dev/fd/2 ]] || exec 2>&0
    zmodload -F zsh/system p:sysparams
    repeat $(( $1 > 128 ? 2 : 20 )); do
        command sleep 0.05
        builtin kill -0 ${sysparams[procsubstpid]:-$$} 2>/dev/null || break
    done
    [[ -n $__tk_ended ]] || __tk_end $1 2>/dev/null
    builtin print 'termkeep: the pipe from `exec` has been closed; output is on the terminal again.' >&0
}

# zsh marks a partial line before any hook runs, inside the output. We draw that mark instead.
__tk_take_over() {
    [[ ! -o prompt_sp ]] || __tk_partial=1
    setopt no_prompt_sp no_eval_lineno zle
    __tk_survey
    [[ $__tk_hooks == "$__tk_hooked" ]] || __tk_hook
}

# Before the user's precmd hooks. What is printed from here on belongs to the prompt, unless a job
# is running, which may print while a slow theme works.
__tk_before_prompt() { {
    set -- $?
    __tk_suspend
    [[ -n $__tk_ended ]] || __tk_end $1
    __tk_drawing=1
    if [[ -n $__tk_partial ]]; then __tk_mark_partial; else __tk_mark prompt; fi
    (( ! ${#jobstates[@]} )) || __tk_mark end
} 2>/dev/null; }

__tk_mark_partial() {
    emulate -L zsh -o no_xtrace
    builtin print -Pn -- "$__tk_prompt${PROMPT_EOL_MARK-%B%S%#%s%b}${(l:COLUMNS-1:)}\r \r" >&0
}

# Last of the precmd hooks, when themes have set the prompts.
__tk_after_prompt() { {
    [[ -n $__tk_drawing ]] || __tk_before_prompt
    __tk_drawing= __tk_ended=
    __tk_take_over
    __tk_bind main
    __tk_wrap
} 2>/dev/null; }

# Marks inside the prompts cover redraws.
__tk_wrap() {
    __tk_unwrap
    __tk_ps1=$PS1 PS1=$__tk_prompt$PS1$__tk_ready
    [[ -z ${RPROMPT-} ]] || RPROMPT=$__tk_prompt$RPROMPT$__tk_ready
    typeset -g +x PS1
}

__tk_unwrap() {
    [[ $PS1 != "$__tk_prompt$__tk_ps1$__tk_ready" ]] || PS1=$__tk_ps1
    [[ $PS1 != *tk=* ]] || PS1=${${PS1//"$__tk_prompt"}//"$__tk_ready"}
    [[ ${RPROMPT-} != *tk=* ]] || RPROMPT=${${RPROMPT//"$__tk_prompt"}//"$__tk_ready"}
}

__tk_before_command() { {
    __tk_interrupted=
    __tk_unwrap
    [[ -z $__tk_parsed_it ]] || { builtin eval "$__tk_parsed_it"; __tk_parsed_it=; }
    case $__tk_wanted in
        alias) __tk_begin; __tk_resume ;;
        '') __tk_announce "$1"; __tk_resume ;;
    esac
} 2>/dev/null; }

__tk_announce() {
    emulate -L zsh -o extended_glob -o no_xtrace
    local REPLY MATCH MBEGIN MEND
    __tk_escape "${1[1,2000]}"
    __tk_mark start ";text=$REPLY"
}

__tk_remember() { [[ -z $__tk_wanted ]]; }

# Says `ready` even under a theme that sets its prompt later than any precmd hook.
__tk_line_init() {
    [[ -z ${__tk_inside-} ]] || return 0
    local __tk_inside=1
    (( ! ${+widgets[__tk_line_init]} )) || zle __tk_line_init -- "$@"
    case $CONTEXT in
        start) zle -R; __tk_mark ready 0>&1 ;;
        cont) __tk_mark more 0>&1 ;;
    esac
}

__tk_hook() {
    emulate -L zsh -o no_xtrace
    # A function named precmd would run before ours.
    if (( $+functions[precmd] )); then
        functions[__tk_precmd]=$functions[precmd]
        unfunction precmd
        precmd_functions=(__tk_precmd ${precmd_functions:#__tk_precmd})
    fi
    precmd_functions=(
        __tk_note __tk_unpipe __tk_before_prompt
        ${precmd_functions:#__tk_(note|unpipe|before_prompt|after_prompt)} __tk_after_prompt
    )
    preexec_functions=(${preexec_functions:#__tk_before_command} __tk_before_command)
    zshaddhistory_functions=(${zshaddhistory_functions:#__tk_remember} __tk_remember)
    if [[ $widgets[zle-line-init] != user:__tk_line_init ]]; then
        (( ! $+widgets[zle-line-init] )) || zle -A zle-line-init __tk_line_init
        zle -N zle-line-init __tk_line_init
    fi
    __tk_bind emacs; __tk_bind viins; __tk_bind vicmd
    __tk_survey
    __tk_hooked=$__tk_hooks
}

__tk_survey() {
    __tk_hooks="${precmd_functions[*]-} ${preexec_functions[*]-} ${zshaddhistory_functions[*]-}"
    __tk_hooks+=" ${+functions[precmd]} ${widgets[zle-line-init]-}"
}

__tk_bind() { bindkey -M $1 '\e[8765~' __tk_from_file '\e[8766~' __tk_from_payload; }

# Start-up is over, so multiplexers may find their sessions again. And this terminal speaks UTF-8,
# whatever the person's own does.
__tk_mend_variables() {
    emulate -L zsh -o no_xtrace
    local name kept utf8=C.UTF-8
    for name in TMUX_TMPDIR SCREENDIR ZELLIJ_SOCKET_DIR; do
        kept=__tk_$name
        if [[ ${(P)name} == */no-multiplexer-during-start-up ]]; then
            if (( ${(P)+kept} )); then export $name=${(P)kept}; else unset $name; fi
        fi
        unset $kept
    done
    __tk_misreads || return 0
    [[ $OSTYPE != darwin* ]] || utf8=en_US.UTF-8
    for name in LANG LC_CTYPE LC_ALL; do [[ -z ${(P)name} ]] || export $name=$utf8; done
}

# A subshell would list no trap, so that takes a file.
__tk_traps_int() {
    (( ! ${+functions[TRAPINT]} )) || return 0
    [[ -n $__tk_folder ]] && trap >|$__tk_folder/request && [[ "$(<$__tk_folder/request)"$'\n' == *$' INT\n'* ]]
}

__tk_setup() { {
    __tk_suspend
    __tk_mend_variables
    # zsh has just filled the line with blanks, in case it was a partial one.
    [[ ! -o prompt_sp ]] || builtin printf '\e[K' >&0
    zmodload zsh/zleparameter
    zle -N __tk_from_file __tk_widget
    zle -N __tk_from_payload __tk_widget
    (( ${+functions[TRAPZERR]} )) || trap "$__tk_guard" ZERR
    __tk_traps_int || trap "$__tk_interrupt" INT
    __tk_after_prompt
} 2>/dev/null; }

typeset -g __tk_{options,open,ended,failed,back,drawing,wanted,partial,last,code,ps1,hooks,hooked,direct}=
typeset -g __tk_{parsed_it,interrupted,undo,word,codes,error,kept}= __tk_ended_with=0
typeset -g __tk_prompt=$'%{\e]133;prompt;tk='$__tk_id$'\a%}'
typeset -g __tk_ready=$'%{\e]133;ready;tk='$__tk_id$'\a%}'
# This runs just before the next prompt, whatever start-up files do to the hook arrays.
# Through a `tee` that one of them has put in the way, output would arrive after its marks.
sched +0 '[[ -z $__tk_folder || -t 1 && -t 2 ]] || exec >&0 2>&0
    [[ ! -t 1 || ! -t 2 ]] || __tk_direct=1; __tk_setup'
