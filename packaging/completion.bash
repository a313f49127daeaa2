# shellcheck shell=bash
# Completion for slicelens and slicelens-cli. The words come from the programs' own help.

# The first word of each indented row on stdin.
_slicelens_terms() {
    sed -nE 's/^  ([^ ]+)( [^ ]+)?  +[^ ].*/\1/p'
}

# The operation that the last of the words without = starts.
_slicelens_step() {
    local operations=" $1 " word step=
    for word in "${@:2}"; do
        [[ $operations == *" $word "* ]] && step=$word
    done
    echo "$step"
}

# Prints the candidates for the last word. With none, the shell completes a file's name.
_slicelens_candidates() {
    local words=("$@") program=$1 command=() current=${*: -1} previous=${*: -2:1}
    if [[ $program == *-cli ]]; then
        [ $# -gt 2 ] || { "$program" --help | _slicelens_terms; return; }
        command=("$2")
    fi
    local help operations step
    help=$("$program" "${command[@]}" --help)
    if [[ $previous == -* && $previous != *=* && $help =~ \ "$previous"[\ =]([^ ]+) ]]; then
        [[ ${BASH_REMATCH[1]} == *'|'* ]] && tr '|' '\n' <<<"${BASH_REMATCH[1]}" | grep -v '[A-Z]'
    elif [[ $current == -* ]]; then
        sed -nE 's/^  (-., )?(-[-a-z]+).*/\2/p' <<<"$help"
    elif [[ ${command[*]} == ops || (${command[*]} == run && $# -gt 3) ]]; then
        operations=$("$program" ops | _slicelens_terms | paste -sd' ')
        step=$(_slicelens_step "$operations" "${words[@]:2:$#-3}")
        [[ $current == *=* ]] || tr ' ' '\n' <<<"$operations"
        [ -n "$step" ] || return
        if [[ $current == *=* ]]; then
            "$program" ops "$step" | sed -nE "s/^  ${current%%=*}=.* \(([-a-z0-9]+(, [-a-z0-9]+)+)\)$/\1/p" |
                tr -d ' ' | tr , '\n' | sed "s/^/${current%%=*}=/"
        else
            "$program" ops "$step" | sed -nE 's/^  ([-a-z0-9]+=).*/\1/p'
        fi
    fi
}

_slicelens() {
    local words line=${COMP_LINE:0:COMP_POINT} candidate
    read -ra words <<<"$line"
    [[ $line == *' ' ]] && words+=("")
    words[0]=${words[0]/#\~/$HOME}
    local current=${words[-1]}
    COMPREPLY=()
    while read -r candidate; do
        [[ $candidate == "$current"* ]] || continue
        # The shell replaces only what follows an =.
        [[ $current == *=* ]] && candidate=${candidate#*=}
        COMPREPLY+=("$candidate")
    done < <(LC_ALL=C _slicelens_candidates "${words[@]}" 2>/dev/null)
    if [[ ${COMPREPLY[*]} == *= ]]; then compopt -o nospace 2>/dev/null || true; fi
}

complete -o default -F _slicelens slicelens slicelens-cli
