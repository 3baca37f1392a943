"""What lets the hook and a command about one item leave most files unread. It changes no finding."""
