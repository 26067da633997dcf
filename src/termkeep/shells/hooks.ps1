# termkeep's hooks for PowerShell 7 and Windows PowerShell 5.1. ASCII only.
# $global:__tk holds id and folder before this runs.
#
# The host reads each command by calling PSConsoleHostReadLine. Ours hands it the requested
# command in place of the empty line that our key leaves, so it runs exactly as if typed.

if (-not (Get-Module PSReadLine)) { Import-Module PSReadLine }
Set-PSReadLineOption -HistorySaveStyle SaveNothing
$global:OutputEncoding = [Text.UTF8Encoding]::new($false)
[Console]::InputEncoding = [Console]::OutputEncoding = $global:OutputEncoding

foreach ($__tk_name in -split 'wanted open back saved succeeded error last wrapper reading') {
    $global:__tk[$__tk_name] = $null
}
$global:__tk.osc = "$([char]27)]133;"
$global:__tk.tag = ";tk=$($global:__tk.id)"
$global:__tk.readLine = $function:PSConsoleHostReadLine
$global:__tk.enter = {
    param($key)
    $global:__tk.wanted = $key.KeyChar
    [Microsoft.PowerShell.PSConsoleReadLine]::RevertLine()
    if ($global:__tk.vi -and [Microsoft.PowerShell.PSConsoleReadLine]::InViCommandMode()) {
        [Microsoft.PowerShell.PSConsoleReadLine]::ViInsertMode()
    }
    [Microsoft.PowerShell.PSConsoleReadLine]::AcceptLine()
}

# Choosing an editing mode resets the keys.
function global:__tk_bind {
    $keys = @{ Chord = 'Ctrl+o,f', 'Ctrl+o,p'; ScriptBlock = $global:__tk.enter }
    Set-PSReadLineKeyHandler @keys
    $global:__tk.vi = (Get-PSReadLineOption).EditMode -eq 'Vi'
    if ($global:__tk.vi) { Set-PSReadLineKeyHandler @keys -ViMode Command }
    Set-PSReadLineOption -HistorySaveStyle SaveNothing
}

# Each wrapper keeps the prompt that it replaced, because a virtual environment's prompt calls
# the wrapper that it replaced in turn.
function global:__tk_wrap {
    if ([object]::ReferenceEquals($function:prompt, $global:__tk.wrapper)) { return }
    $drawn = $function:prompt
    $function:global:prompt = {
        $succeeded = $global:?
        if ($global:__tk.open) { $succeeded = __tk_end $succeeded }
        [Console]::Write("$($global:__tk.osc)prompt$($global:__tk.tag)`a")
        # Themes look at $?, which only a failure can clear.
        if (-not $succeeded) { Write-Error '' -ErrorAction Ignore }
        $text = & $drawn
        # Nothing else follows a redraw.
        if ($global:__tk.reading) { "$text$($global:__tk.osc)ready$($global:__tk.tag)`a" } else { $text }
    }.GetNewClosure()
    $global:__tk.wrapper = $function:prompt
}

# Follows a command from `run` that reached its end, and may have replaced the prompt.
function global:__tk_after($succeeded) {
    $global:__tk.succeeded = $succeeded
    __tk_wrap
}

function global:__tk_new_error {
    $Error.Count -and -not [object]::ReferenceEquals($Error[0], $global:__tk.error)
}

function global:__tk_status($succeeded) {
    $tk = $global:__tk
    if ($null -ne $tk.succeeded) {
        $succeeded = $tk.succeeded
    } elseif (@(Get-History -Count 1 | Where-Object ExecutionStatus -eq Stopped).Count) {
        return 130
    } elseif ($tk.open -ne 'typed') {
        # It was left early, by `return` or by a terminating error.
        return [int](__tk_new_error)
    }
    if ($succeeded) { return 0 }
    $code = $ExecutionContext.SessionState.PSVariable.GetValue('global:LASTEXITCODE')
    # $LASTEXITCODE is stale if what failed last was PowerShell's own.
    if (__tk_new_error) {
        if ($Error[0] -isnot [Management.Automation.ErrorRecord] -or -not $tk.last) { return 1 }
        $at = $Error[0].InvocationInfo
        $earlier = $at -and -not $at.ScriptName -and (
            $at.ScriptLineNumber -lt $tk.last.StartLineNumber -or (
                $at.ScriptLineNumber -eq $tk.last.StartLineNumber -and
                $at.OffsetInLine -lt $tk.last.StartColumnNumber))
        # Outside a function, Write-Error leaves no position.
        if ($earlier -and -not $at.ScriptLineNumber) { $earlier = $tk.last.Text -notmatch 'Write-Error' }
        if (-not $earlier) {
            # 5.1 takes a program's redirected stderr for a failure, even if the code is 0.
            if ($Error[0].FullyQualifiedErrorId -match '^(NativeCommandError|ProgramExited)') {
                return [int]$code
            }
            return 1
        }
    }
    if ($code) { $code } else { 1 }
}

function global:__tk_end($succeeded) {
    $tk = $global:__tk
    $status = __tk_status $succeeded
    if ($tk.back) { Set-Location -LiteralPath $tk.back -ErrorAction Ignore }
    if ($tk.saved) { foreach ($name in $tk.saved.Keys) { Set-Item "env:$name" $tk.saved[$name] } }
    $cwd = $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath
    if ($tk.folder -and $tk.open -ne 'typed') {
        $file = [IO.File]::OpenWrite("$($tk.folder)/status")
        $record = [Text.Encoding]::UTF8.GetBytes("$($tk.open) $status $cwd`0")
        $file.Write($record, 0, $record.Length)
        $file.Dispose()
    }
    $values = "number=$($tk.open -replace 'typed');status=$status;cwd=$([Uri]::EscapeDataString($cwd))"
    $tk.open = $tk.back = $tk.saved = $tk.succeeded = $null
    [Console]::Write("$($tk.osc)end$($tk.tag);$values`a")
    $status -eq 0
}

function global:__tk_load {
    $tk = $global:__tk
    if ($tk.wanted -eq 'f') {
        $text = [IO.File]::ReadAllText("$($tk.folder)/request")
    } else {
        [Console]::Write("$($tk.osc)feed$($tk.tag)`a")
        $payload = [Text.StringBuilder]::new()
        while (($key = [Console]::ReadKey($true).KeyChar) -ne 94) { $null = $payload.Append($key) }
        $text = [Text.Encoding]::ASCII.GetString([Convert]::FromBase64String($payload.ToString()))
    }
    $request = @{}
    foreach ($line in $text.TrimEnd("`n").Split("`n")) {
        $name, $value = $line.Split(' ')
        $request[$name] = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($value))
    }
    $request
}

# Starts a request, and returns the code for the host to run.
function global:__tk_begin($request) {
    $tk = $global:__tk
    $tk.open = $request.number
    [Console]::Write("$($request.banner)$($tk.osc)start$($tk.tag);number=$($tk.open)`a")
    if ($request.env) {
        $tk.saved = @{}
        foreach ($entry in $request.env.TrimEnd([char]0).Split([char]0)) {
            $name, $value = $entry -split '=', 2
            $tk.saved[$name] = [Environment]::GetEnvironmentVariable($name)
            Set-Item "env:$name" $value
        }
    }
    if ($request.cwd) {
        $tk.back = $PWD.Path
        try {
            Set-Location -LiteralPath $request.cwd -ErrorAction Stop
        } catch {
            $tk.code = $_.Exception.Message
            return 'throw $global:__tk.code'
        }
    }
    $tk.code = $request.command
    # Handed an unfinished statement, the host would ask for the rest.
    if (-not (__tk_parse $tk.code)) { return '$null = [scriptblock]::Create($global:__tk.code); __tk_after $?' }
    if (-not $tk.last) { return '__tk_after $true' }
    "$($tk.code)`n`n__tk_after `$?"
}

# Whether the code is valid. Notes where its last statement begins.
function global:__tk_parse($code) {
    $errors = $null
    $tree = [Management.Automation.Language.Parser]::ParseInput($code, [ref]$null, [ref]$errors)
    $global:__tk.last = $null
    if ($tree.EndBlock -and $tree.EndBlock.Statements.Count) {
        $global:__tk.last = $tree.EndBlock.Statements[$tree.EndBlock.Statements.Count - 1].Extent
    }
    -not $errors.Count
}

function global:PSConsoleHostReadLine {
    $succeeded = $?
    $tk = $global:__tk
    # A nested prompt, such as the debugger's, belongs to the command that is running.
    if ($NestedPromptLevel) { return & $tk.readLine }
    if ($tk.open) { $null = __tk_end $succeeded }
    __tk_wrap
    __tk_bind
    $tk.wanted = $null
    [Console]::Write("$($tk.osc)ready$($tk.tag)`a")
    $tk.reading = $true
    try { $line = & $tk.readLine } finally { $tk.reading = $false }
    $tk.error = if ($Error.Count) { $Error[0] }
    if ($tk.wanted) { return __tk_begin (__tk_load) }
    $tk.open = 'typed'
    if ("$line".Trim()) {
        $null = __tk_parse $line
        $text = [Uri]::EscapeDataString($line.Substring(0, [Math]::Min($line.Length, 2000)))
        [Console]::Write("$($tk.osc)start$($tk.tag);text=$text`a")
    }
    $line
}

$global:__tk.open = 'typed'
__tk_wrap
