"""The shape of every request, notification and result, in each revision."""
