"""The system's fonts for what the font that we ship lacks: symbols, other scripts and emoji."""

import os
from functools import cache
from pathlib import Path

# Best first, and Linux, macOS, Windows within each kind. Only those that exist are used.
_WANTED = (
    *("DejaVuSansMono.ttf", "Menlo.ttc", "consola.ttf"),
    *("NotoSansCJK-Regular.ttc", "NotoSansCJK-VF.ttc", "NotoSansCJK-VF.otf.ttc"),
    *("wqy-microhei.ttc", "wqy-zenhei.ttc", "DroidSansFallbackFull.ttf"),
    *("Hiragino Sans GB.ttc", "AppleSDGothicNeo.ttc", "msyh.ttc", "YuGothR.ttc", "malgun.ttf"),
    *("DejaVuSans.ttf", "NotoSansSymbols-Regular.ttf", "NotoSansSymbols2-Regular.ttf"),
    *("Apple Symbols.ttf", "Arial Unicode.ttf", "seguisym.ttf", "segoeui.ttf"),
    *("SymbolsNerdFontMono-Regular.ttf", "FreeSerif.ttf", "unifont.otf"),
    *("NotoColorEmoji.ttf", "Apple Color Emoji.ttc", "seguiemj.ttf"),
)
_FOLDERS = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts"),
    *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts"),
    *("$WINDIR/Fonts", "$LOCALAPPDATA/Microsoft/Windows/Fonts"),
)


@cache
def fallback_fonts() -> tuple[Path, ...]:
    """Walks the font folders the first time, so call it off the event loop."""
    found = {
        name.lower(): Path(parent, name)
        for folder in _FOLDERS
        for parent, _, names in os.walk(os.path.expanduser(os.path.expandvars(folder)))
        for name in names
    }
    return tuple(found[name] for name in map(str.lower, _WANTED) if name in found)
