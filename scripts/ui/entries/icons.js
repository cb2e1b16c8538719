export {
  ArrowDownToLine, ArrowUpToLine, Ban, CalendarClock, Check, ChevronDown, ChevronLeft, ChevronRight, ChevronsRight,
  Clock, Copy, CornerDownRight, Download, Ellipsis, Flag, History, Hourglass, Info, Keyboard, LoaderCircle,
  LogOut, Maximize2, Minimize2, Minus, Moon, Pause, Pencil, Play, Plus, RotateCw, Scan, Search, Sun, Trash2,
  TriangleAlert, X,
} from "lucide";
